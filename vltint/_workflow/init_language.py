"""The size of `pretrained-lm` that this machine can finish, and the precision of the language models."""

import logging
import os
import time
from typing import Any

import torch

from vltint._base.cuda import default_device, has_bf16
from vltint.config.language import LanguageOptions
from vltint.config.names import PRETRAINED_LM
from vltint.config.resources import Resources
from vltint.config.shipped import shipped

logger = logging.getLogger(__name__)

_MINUTES = 75  # to aim for, so that a machine which is busy, or half as fast as it seems, still ends within three hours
_FEW_EPOCHS = 2  # in which a model sees too little to learn it by heart, so that dropout only costs time


def cpu_precision() -> dict[str, bool]:
    device = default_device()
    return {"cpu_bf16": True} if device.type == "cpu" and has_bf16(device) else {}


def language_settings(training_events: int, scored_events: int) -> dict[str, Any]:
    """The largest network that fits in memory and leaves time for an epoch, with as many epochs as then fit."""
    most = shipped("variants")[PRETRAINED_LM]["training"]["epochs"]
    if default_device().type == "cuda":
        logger.info("%s keeps its full size on a GPU. For its time, run: vltint estimate", PRETRAINED_LM)
        return {"model": {"options": {"name": LanguageOptions().name}}, "training": {"epochs": most}}
    precision = cpu_precision()
    per_minute = 60 * _gigaflops(torch.bfloat16 if precision else torch.float32)
    for name, cost in shipped("sizes")["language"].items():  # noqa: B007
        epoch = training_events * cost["training"] / per_minute
        captions = 2 * scored_events * cost["captioning"] / per_minute  # once more with swapped videos
        if epoch + captions <= _MINUTES and cost.get("memory", 0) <= _gigabytes():
            break
    epochs = min(max(int((_MINUTES - captions) / epoch), 1), most)
    logger.info(
        "%s: %s for %d epoch%s and one seed, which takes about %d minutes here once the features are built.",
        *(PRETRAINED_LM, name, epochs, "s" * (epochs > 1), max(round(epochs * epoch + captions), 1)),
    )
    return {
        "max_seeds": 1,
        "model": {"options": {"name": name, "dropout": epochs > _FEW_EPOCHS}},
        "training": {"epochs": epochs, **precision},
    } | ({"decoding": dict(precision)} if precision else {})


def _gigabytes() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9


def _gigaflops(dtype: torch.dtype) -> float:
    """This CPU's rate on a product of a network's usual size, with the threads that a training gets by default.

    It is timed by the clock of one thread, so that what else the machine is doing does not change the choice.
    """
    rows, weight, times = torch.ones(1024, 768, dtype=dtype), torch.ones(2048, 768, dtype=dtype), []
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    for _ in range(20):
        started = time.thread_time()
        torch.nn.functional.linear(rows, weight)
        times.append(time.thread_time() - started)
    torch.set_num_threads(threads)
    return min(threads, Resources().train.threads) * 2 * rows.numel() * len(weight) / min(times) / 1e9
