"""Times training and decoding at the paper's size, beside the authors' model, then the rest of the pipeline."""

import argparse
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import torch
from isolation import isolated, peak_gb, seconds
from ours import VARIANTS, Ours
from peer import Peer
from torch.utils.flop_counter import FlopCounterMode
from workload import Workload

from vltint._batch import Example
from vltint._errors import InputError

RATIOS = {"train": "train_s", "decode": "decode_s", "memory": "peak_gb"}


def measure(side: str, examples: list[Example], words: int, repeats: int, options: argparse.Namespace) -> dict:
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    runner = Peer(options.peer, examples, words) if side == "theirs" else Ours(side, examples, words)
    runner.train()  # warm-up
    figures: dict[str, Any] = {"train_s": seconds(runner.train, repeats), "peak_gb": peak_gb()}
    if isinstance(runner, Peer):
        runner.warm_up_decoding()
        return {**figures, "decode_s": seconds(runner.decode)}  # takes minutes, so it is timed once
    runner.decode()
    figures["decode_s"] = seconds(runner.decode, repeats)
    with FlopCounterMode(display=False) as counter:
        runner.forward()
    return {**figures, "forward_gflop": counter.get_total_flops() / 1e9, "kept": runner.kept_shares()}


def compare_models(workload: Workload, options: argparse.Namespace) -> list[dict[str, Any]]:
    batches = []
    for number in range(options.random_batches + 1):
        examples = workload.batch(number)
        name = f"random batch {number}" if number else "first videos"
        batch: dict[str, Any] = {"batch": name, "events": [len(example.spans) for example in examples]}
        for side in ["theirs"] * bool(options.peer) + list(VARIANTS):
            repeats = 1 if number and side == "theirs" else options.repeats
            batch[side] = isolated(measure, side, examples, workload.vocabulary_size, repeats, options)
            if options.peer and side != "theirs":
                batch[side] |= {ratio: batch["theirs"][key] / batch[side][key] for ratio, key in RATIOS.items()}
            print(
                f"{name}, {side}: {describe(batch[side])}",
                file=sys.stderr if options.json else sys.stdout,
                flush=True,
            )
        batches.append(batch)
    return batches


def describe(figures: Any) -> str:
    if isinstance(figures, dict):
        return "(" + ", ".join(f"{name} {describe(value)}" for name, value in figures.items()) + ")"
    return f"{figures:.4g}" if isinstance(figures, float) else str(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--annotations", type=Path, required=True, help="ActivityNet's train.json")
    parser.add_argument("--peer", type=Path, help="a checkout of UARK-AICV/VLTinT")
    parser.add_argument("--only", choices=["model", "pipeline"], help="run one half")
    parser.add_argument("--random-batches", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--json", action="store_true", help="print JSON; train, decode and memory are theirs / ours")
    options = parser.parse_args()
    if options.peer and not (options.peer / "src/rtransformer/model.py").is_file():
        parser.error(f"{options.peer} is not a checkout of UARK-AICV/VLTinT: it has no src/rtransformer/model.py")
    try:
        workload = Workload(options.annotations)
    except InputError as error:
        parser.error(str(error))

    results: dict[str, Any] = {"threads": options.threads}
    if options.only != "pipeline":
        results["batches"] = compare_models(workload, options)
        results |= {ratio: results["batches"][0]["vltint"].get(ratio) for ratio in RATIOS}
    if options.only != "model":
        # Imported late, to keep the pipeline's libraries out of the models' peak memory.
        for name, figures in importlib.import_module("stages").measure_all(workload, options.threads):
            results[name] = figures
            print(f"{name}: {describe(figures)}", file=sys.stderr if options.json else sys.stdout, flush=True)
    if options.json:
        print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
