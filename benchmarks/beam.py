"""Times greedy and beam search at the paper's size. Several checkouts take turns, with the same weights and videos.

The weights are random, so every sentence runs to the longest length.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import torch
from isolation import seconds
from workload import FEATURE_WIDTH, TEXT_WIDTH, Workload

from vltint.config.model import ModelSettings
from vltint.data.batch import collate
from vltint.models.vltint import Sizes, VLTinT
from vltint.search import generate

SEARCHES: dict[str, dict[str, Any]] = {"greedy": {"beam": 1}, "beam": {"beam": 5, "block_ngrams": 4}}
BATCHES = 3  # of four videos
SENTENCES_AT_ONCE = 32  # as in a study


def turn(annotations: Path, weights: Path) -> dict[str, Any]:
    """Each search's seconds and a hash of its sentences. The first turn writes the weights."""
    workload = Workload(annotations)
    torch.manual_seed(0)
    words = workload.vocabulary_size
    model = VLTinT(ModelSettings(), Sizes(FEATURE_WIDTH, FEATURE_WIDTH, TEXT_WIDTH, words, words)).eval()
    if not weights.exists():
        torch.save(model.state_dict(), weights)
    model.load_state_dict(torch.load(weights))
    videos = sorted((v for number in range(BATCHES) for v in workload.batch(number + 1)), key=lambda v: len(v.spans))
    generate(model, collate(videos[:1]))

    def write(paragraphs: list[Any], search: dict[str, Any]) -> None:
        size = SENTENCES_AT_ONCE // search["beam"]
        for start in range(0, len(videos), size):
            paragraphs += generate(model, collate(videos[start : start + size]), **search)

    figures: dict[str, Any] = {}
    for name, search in SEARCHES.items():
        paragraphs: list[Any] = []
        figures[f"{name}_s"] = seconds(partial(write, paragraphs, search))
        figures[f"{name}_sentences"] = hashlib.sha256(json.dumps(paragraphs).encode()).hexdigest()[:12]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="*", metavar="CHECKOUT")
    parser.add_argument("--annotations", type=Path, required=True, help="ActivityNet's train.json")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--weights", type=Path, help=argparse.SUPPRESS)  # for one turn's process
    options = parser.parse_args()
    if options.weights:
        print(json.dumps({"checkout": os.environ["PYTHONPATH"], **turn(options.annotations, options.weights)}))
        return
    if not options.checkouts or not all((checkout / "vltint").is_dir() for checkout in options.checkouts):
        parser.error("name one or more checkouts of vltint")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, "--annotations", options.annotations, "--weights", f"{folder}/weights.pt"]
        for checkout in options.checkouts * options.repeats:
            subprocess.run(command, env=os.environ | {"PYTHONPATH": str(checkout)}, check=True)


if __name__ == "__main__":
    main()
