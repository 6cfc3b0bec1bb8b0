"""Times the models on one batch. They take turns, since a machine's speed drifts.

Each turn is a new process, so that only one model is in memory: the authors' alone nearly fills 24 GB.
"""

import statistics
from pathlib import Path
from typing import Any

import torch
from isolation import isolated, peak_gb, seconds
from ours import VARIANTS, Ours
from peer import Peer

from vltint.data.batch import Example

RATIOS = {"train": "train_s", "decode": "decode_s", "memory": "peak_gb"}


def compare(examples: list[Example], words: int, peer: Path | None, threads: int, rounds: int) -> dict[str, Any]:
    """Each side's figures, and for ours the ratios theirs / ours."""
    turns: dict[str, list[dict[str, Any]]] = {side: [] for side in ["theirs"] * bool(peer) + list(VARIANTS)}
    for number in range(rounds):
        for side, taken in turns.items():
            taken.append(isolated(_turn, side, examples, words, peer, threads, number == rounds // 2))
    figures = {side: _summary(taken) for side, taken in turns.items()}
    for side in VARIANTS if peer else ():
        figures[side] |= {ratio: figures["theirs"][key] / figures[side][key] for ratio, key in RATIOS.items()}
    return figures


def _turn(
    side: str, examples: list[Example], words: int, peer: Path | None, threads: int, is_middle: bool
) -> dict[str, Any]:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    runner = Peer(peer, examples, words) if peer and side == "theirs" else Ours(side, examples, words)
    # Adam's moments appear as the first step ends, so the process is still growing during the second.
    figures: dict[str, Any] = {"warm_up_s": [seconds(runner.train) for _ in range(2)]}
    figures |= {"train_s": seconds(runner.train), "peak_gb": peak_gb()}
    if isinstance(runner, Ours) or is_middle:  # their decoding takes minutes, so it is timed once
        runner.warm_up_decoding()
        figures["decode_s"] = seconds(runner.decode)
    if isinstance(runner, Ours) and is_middle:
        figures |= {"forward_gflop": runner.forward_gflop(), "kept": runner.kept_shares()}
    return figures


def _summary(turns: list[dict[str, Any]]) -> dict[str, Any]:
    every = {key: [turn[key] for turn in turns if key in turn] for key in RATIOS.values()}
    medians = {key: statistics.median(values) for key, values in every.items()}
    return turns[len(turns) // 2] | medians | {"train_times_s": every["train_s"], "decode_times_s": every["decode_s"]}
