"""What a training cost, for the cost table."""

from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from vltint.data.batch import collate
from vltint.features.loading import Examples
from vltint.models.vltint import VLTinT
from vltint.training.trainer import Progress

_VIDEOS_FOR_FLOPS = 16


def measure_cost(model: VLTinT, videos: Examples, progress: Progress, device: torch.device) -> dict[str, Any]:
    count = min(len(videos), _VIDEOS_FOR_FLOPS)
    # The counter does not see inside the fused attention kernels.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        for start in range(0, count, 4):
            model.eval()(collate([videos[index] for index in range(start, min(start + 4, count))]).to(device))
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
