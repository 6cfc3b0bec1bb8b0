"""Times training and decoding at the paper's size, beside the authors' model, then the rest of the pipeline."""

import argparse
import importlib
import json
import os
import statistics
import sys
from pathlib import Path
from typing import Any

import torch
from contest import RATIOS, compare
from ours import IN_BF16
from workload import Workload

from vltint._base.cuda import has_bf16
from vltint._base.errors import InputError


def compare_models(workload: Workload, options: argparse.Namespace) -> list[dict[str, Any]]:
    batches = []
    for number in range(options.random_batches + 1):
        examples = workload.batch(number)
        name = f"random batch {number}" if number else "first videos"
        sides = compare(
            examples,
            workload.vocabulary_size,
            options.peer,
            options.threads,
            options.repeats,
            options.bf16,
            not options.quick,
        )
        for side, figures in sides.items():
            print(f"{name}, {side}: {describe(figures)}", file=sys.stderr if options.json else sys.stdout, flush=True)
        batches.append({"batch": name, "events": [len(example.spans) for example in examples], **sides})
    return batches


def median_ratios(batches: list[dict[str, Any]]) -> dict[str, float | None]:
    """Theirs / ours. Those of `released` are like for like."""
    first = batches[0]
    return {
        prefix + ratio: statistics.median(batch[side][ratio] for batch in batches) if ratio in first[side] else None
        for side, prefix in (("vltint", ""), ("released", "released_"), (IN_BF16, f"{IN_BF16}_"))
        if side in first
        for ratio in RATIOS
    }


def describe(figures: Any) -> str:
    if isinstance(figures, dict):
        return "(" + ", ".join(f"{name} {describe(value)}" for name, value in figures.items()) + ")"
    if isinstance(figures, list):
        return " ".join(map(describe, figures))
    return f"{figures:.4g}" if isinstance(figures, float) else str(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--annotations", type=Path, required=True, help="ActivityNet's train.json")
    parser.add_argument("--peer", type=Path, help="a checkout of UARK-AICV/VLTinT")
    parser.add_argument("--only", choices=["model", "pipeline"], help="run one half")
    parser.add_argument("--bf16", action="store_true", help="also time `released` in bfloat16")
    parser.add_argument("--quick", action="store_true", help="leave out the authors' decoding, which takes minutes")
    parser.add_argument("--random-batches", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--json", action="store_true", help="print JSON, with the median ratios theirs / ours")
    options = parser.parse_args()
    if min(options.repeats, options.threads) < 1 or options.random_batches < 0:
        parser.error("--repeats and --threads must be 1 or more, and --random-batches 0 or more")
    if options.peer and not (options.peer / "src/rtransformer/model.py").is_file():
        parser.error(f"{options.peer} is not a checkout of UARK-AICV/VLTinT: it has no src/rtransformer/model.py")
    if options.bf16 and not has_bf16(torch.device("cpu")):
        parser.error("--bf16 needs a CPU with AVX-512 BF16 or AMX")
    try:
        workload = Workload(options.annotations)
    except InputError as error:
        parser.error(str(error))

    results: dict[str, Any] = {"threads": options.threads}
    if options.only != "pipeline":
        results["batches"] = compare_models(workload, options)
        results |= (ratios := median_ratios(results["batches"]))
        print(f"median: {describe(ratios)}", file=sys.stderr if options.json else sys.stdout, flush=True)
    if options.only != "model":
        # Imported late, to keep the pipeline's libraries out of the models' peak memory.
        for name, figures in importlib.import_module("stages").measure_all(workload, options.threads):
            results[name] = figures
            print(f"{name}: {describe(figures)}", file=sys.stderr if options.json else sys.stdout, flush=True)
    if options.json:
        print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
