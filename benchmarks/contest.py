"""Times the models on one batch. They take turns, since a machine's speed drifts.

Each turn is a new process, so that only one model is in memory: the authors' alone nearly fills 24 GB.
"""

import os
import statistics
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from isolation import isolated, peak_gb, seconds
from ours import IN_BF16, VARIANTS, Ours
from peer import Peer

from vltint._base.allocator import TUNABLES, tunables_for_training
from vltint.data.batch import Example

RATIOS = {"train": "train_s", "decode": "decode_s", "memory": "peak_gb"}


def compare(
    examples: list[Example],
    words: int,
    peer: Path | None,
    threads: int,
    rounds: int,
    bf16: bool = False,
    peer_decodes: bool = True,
) -> dict[str, Any]:
    """Each side's figures, and for ours the ratios theirs / ours."""
    ours = [*VARIANTS, *[IN_BF16] * bf16]
    turns: dict[str, list[dict[str, Any]]] = {side: [] for side in ["theirs"] * bool(peer) + ours}
    for number in range(rounds):
        for side, taken in turns.items():
            is_full = number == rounds // 2 and (peer_decodes or side in ours)
            with patch.dict(os.environ, {TUNABLES: tunables_for_training()} if side in ours else {}):  # as in a job
                taken.append(isolated(_turn, side, examples, words, peer, threads, is_full))
    figures = {side: _summary(taken) for side, taken in turns.items()}
    for side in ours if peer else ():
        theirs = figures["theirs"]
        figures[side] |= {ratio: theirs[key] / figures[side][key] for ratio, key in RATIOS.items() if key in theirs}
    return figures


def _turn(
    side: str, examples: list[Example], words: int, peer: Path | None, threads: int, is_full: bool
) -> dict[str, Any]:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    runner = Peer(peer, examples, words) if peer and side == "theirs" else Ours(side, examples, words)
    # Adam's moments appear as the first step ends, so the process is still growing during the second.
    figures: dict[str, Any] = {"warm_up_s": [seconds(runner.train) for _ in range(2)]}
    figures |= {"train_s": seconds(runner.train), "peak_gb": peak_gb()}
    if isinstance(runner, Ours) or is_full:  # their decoding takes minutes, so it is timed once
        runner.warm_up_decoding()
        figures["decode_s"] = seconds(runner.decode)
    if isinstance(runner, Ours) and is_full:
        figures |= {"forward_gflop": runner.forward_gflop(), "kept": runner.kept_shares()}
    return figures


def _summary(turns: list[dict[str, Any]]) -> dict[str, Any]:
    every = {key: [turn[key] for turn in turns if key in turn] for key in RATIOS.values()}
    medians = {key: statistics.median(values) for key, values in every.items() if values}
    return turns[len(turns) // 2] | medians | {"train_times_s": every["train_s"], "decode_times_s": every["decode_s"]}
