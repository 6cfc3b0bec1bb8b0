"""What a model costs: its size and operations, and the time of its training and its captions."""

import time
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from vltint.config.training import LossSettings
from vltint.data.batch import Batch, collate
from vltint.features.loading import Examples
from vltint.models.base import CaptionModel
from vltint.training.trainer import Progress

_VIDEOS_FOR_FLOPS = 16


def measure_cost(model: CaptionModel, videos: Examples, progress: Progress, device: torch.device) -> dict[str, Any]:
    model.requires_grad_(False)  # a large model's graph would take more memory here than in training
    count = min(len(videos), _VIDEOS_FOR_FLOPS)
    # The counter does not see inside the fused attention kernels.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        for start in range(0, count, 4):
            batch = collate([videos[index] for index in range(start, min(start + 4, count))]).to(device)
            model.eval()._teach(batch, LossSettings(), with_outputs=True)
    return {
        "best_epoch": progress.best_epoch,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "flops_per_video": counter.get_total_flops() / count,
        "seconds_per_epoch": progress.training_seconds / len(progress.history) if progress.history else None,
        "share_waiting_for_data": progress.waiting_seconds / progress.training_seconds if progress.history else None,
        "device": device_name(device),
        "torch": torch.__version__,
    }


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else f"CPU, {torch.get_num_threads()} thread(s)"


def seconds_each(
    action: Callable[[Batch], object], batches: Iterable[Batch], enough: float | None = None
) -> list[float]:
    """The time of each batch but the first, which warms up. It stops once two or more have taken `enough` seconds.

    The times include whatever it takes `batches` to yield one.
    """
    ends = []
    for batch in batches:
        action(batch)
        if batch.video_tokens.is_cuda:
            torch.cuda.synchronize()
        ends.append(time.perf_counter())
        if enough and len(ends) > 2 and ends[-1] - ends[0] > enough:
            break
    return [end - start for start, end in pairwise(ends)]
