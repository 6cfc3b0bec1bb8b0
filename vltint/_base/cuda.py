"""Whether this torch can use this machine's GPU and bfloat16, and which of its kernels we want."""

import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from vltint._base.gpus import visible_gpus

logger = logging.getLogger(__name__)

_OLDER_BUILD = "install torch's CUDA 12.6 build (docs/install.md)"


def default_device() -> torch.device:
    """The GPU if it works. A study's job has stopped by now if it holds one that does not."""
    if (torch.cuda.is_available() or visible_gpus()) and (fault := gpu_fault()):
        logger.warning("The CPU is used, since %s.", fault)
        return torch.device("cpu")
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def gpu_fault() -> str | None:
    """Why torch cannot use the visible GPUs, with the remedy."""
    build = f"torch {torch.__version__}"
    with warnings.catch_warnings(record=True) as said:  # the only place where torch gives its reason
        warnings.simplefilter("always")
        is_available = torch.cuda.is_available()
    if is_available:
        return _lack_of_kernels(build)
    if torch.version.cuda is None:
        return f"{build} is built without CUDA, so it cannot use the GPU. Install a CUDA build (docs/install.md)"
    reason = f" ({' '.join(str(said[0].message).split())[:160]})" if said else ""
    driver = 580 if int(torch.version.cuda.partition(".")[0]) >= 13 else 525
    return (
        f"{build} cannot start CUDA {torch.version.cuda} on the GPU{reason}. That needs NVIDIA driver {driver} or "
        f"later; nvidia-smi shows yours. Update the driver{f', or {_OLDER_BUILD}' if driver == 580 else ''}"
    )


def _lack_of_kernels(build: str) -> str | None:
    found = (re.match(r"(sm|compute)_(\d+)(\d)", name) for name in torch.cuda.get_arch_list())
    built = [(match[1], (int(match[2]), int(match[3]))) for match in found if match]  # none on AMD's GPUs
    for index in range(torch.cuda.device_count() if built else 0):
        capability = torch.cuda.get_device_capability(index)
        # Compiled kernels run within their generation, and `compute` ones on any later GPU.
        if not any(each <= capability and (kind == "compute" or each[0] == capability[0]) for kind, each in built):
            is_older = all(capability < each for _, each in built)
            return (
                f"{build} has no kernels for the {torch.cuda.get_device_name(index)}, of compute capability "
                f"{capability[0]}.{capability[1]}. To use it, "
                + (_OLDER_BUILD if is_older else "install a torch build for a later CUDA (docs/install.md)")
            )
    return None


def has_bf16(device: torch.device) -> bool:
    """In its hardware. Emulated, it would be slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def in_bf16(device: torch.device, on_gpu: bool, on_cpu: bool) -> torch.autocast:
    """Within the block, matrices are multiplied in bfloat16, if that is wanted on this device and it has it."""
    is_wanted = on_gpu if device.type == "cuda" else on_cpu
    return torch.autocast(device.type, torch.bfloat16, enabled=is_wanted and has_bf16(device))


@contextmanager
def attention_without_cudnn() -> Iterator[None]:
    """Leaves the flash, memory-efficient and plain kernels.

    From the H100 on, torch prefers cuDNN's, which builds a plan per shape. Real batches give hundreds of shapes.
    """
    was_enabled = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(was_enabled)


@contextmanager
def deterministic_kernels(wanted: bool) -> Iterator[None]:
    """An operation that has no such kernel then raises an error that names it."""
    was_on, only_warned = (
        torch.are_deterministic_algorithms_enabled(),
        torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    if wanted:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # without which cuBLAS is not
        torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        if wanted:
            torch.use_deterministic_algorithms(was_on, warn_only=only_warned)


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Within the block, torch draws from that seed. Afterwards its random state is as it was. None changes nothing."""
    with torch.random.fork_rng(range(torch.cuda.device_count() * torch.cuda.is_initialized()), seed is not None):
        if seed is not None:
            torch.manual_seed(seed)
        yield


def random_state(device: torch.device) -> list[torch.Tensor]:
    return [torch.get_rng_state(), *([torch.cuda.get_rng_state(device)] if device.type == "cuda" else [])]


def set_random_state(device: torch.device, state: list[torch.Tensor]) -> None:
    torch.set_rng_state(state[0])
    if device.type == "cuda" and state[1:]:  # a run may resume on another kind of device
        torch.cuda.set_rng_state(state[1], device)
