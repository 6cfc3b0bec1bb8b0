"""Times the models on one batch. Each has its own process, and they take turns, since a machine's speed drifts."""

import statistics
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from isolation import Process, peak_gb, seconds
from ours import VARIANTS, Ours
from peer import Peer

from vltint.data.batch import Example

RATIOS = {"train": "train_s", "decode": "decode_s", "memory": "peak_gb"}

_runner: Ours | Peer  # the model of this process


def compare(examples: list[Example], words: int, peer: Path | None, threads: int, rounds: int) -> dict[str, Any]:
    """Each side's figures, and for ours the ratios theirs / ours."""
    with ExitStack() as stack:
        sides = {side: stack.enter_context(Process()) for side in ["theirs"] * bool(peer) + list(VARIANTS)}
        for side, process in sides.items():
            process.call(_load, side, examples, words, peer, threads)
        figures: dict[str, dict[str, Any]] = {side: {"train_times_s": [], "decode_times_s": []} for side in sides}
        for _ in range(rounds):
            for side, process in sides.items():
                figures[side]["train_times_s"].append(process.call(_time_training))
        for side, process in sides.items():
            figures[side]["peak_gb"] = process.call(peak_gb)
            process.call(_warm_up_decoding)
        for turn in range(rounds):
            for side, process in sides.items():
                if side != "theirs" or turn == rounds // 2:  # theirs takes minutes, so it is timed once
                    figures[side]["decode_times_s"].append(process.call(_time_decoding))
        for side in VARIANTS:
            figures[side] |= sides[side].call(_count_work)
    for own in figures.values():
        own |= {f"{task}_s": statistics.median(own[f"{task}_times_s"]) for task in ("train", "decode")}
    for side in VARIANTS if peer else ():
        figures[side] |= {ratio: figures["theirs"][key] / figures[side][key] for ratio, key in RATIOS.items()}
    return figures


def _load(side: str, examples: list[Example], words: int, peer: Path | None, threads: int) -> None:
    global _runner
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    _runner = Peer(peer, examples, words) if peer and side == "theirs" else Ours(side, examples, words)
    _runner.train()  # warm-up


def _time_training() -> float:
    return seconds(_runner.train)


def _warm_up_decoding() -> None:
    _runner.warm_up_decoding()


def _time_decoding() -> float:
    return seconds(_runner.decode)


def _count_work() -> dict[str, Any]:
    assert isinstance(_runner, Ours)
    return {"forward_gflop": _runner.forward_gflop(), "kept": _runner.kept_shares()}
