"""Giving parallel jobs different GPUs."""

import os
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from vltint._base.errors import InputError
from vltint._base.gpus import visible_gpus
from vltint._base.layout import STATE, file_name
from vltint._study.study import Study
from vltint._workflow.steps import STEPS
from vltint.config.features import PIXELS
from vltint.config.resources import JobResources


def resources_of(study: Study, step: str, wildcards: Mapping[str, str]) -> JobResources:
    is_light = step == "predict" and not study.row_in(wildcards["row"]).runs_network
    return getattr(study.resources, "other" if is_light else STEPS[step].resources)


def gpus_wanted(study: Study, step: str, wildcards: Mapping[str, str]) -> int:
    if step == "try_gpus":
        return len(visible_gpus())
    if not resources_of(study, step, wildcards).gpu:
        return 0
    is_import = step == "extract" and study.datasets[wildcards["dataset"]].features
    if is_import or (STEPS[step].resources == "extract" and step != "transcribe" and study.extractors.name == PIXELS):
        return 0  # no network runs
    return study.variants[wildcards["variant"]].training.devices if step == "train" else 1


def require_working_gpus() -> None:
    if not visible_gpus():
        return
    from vltint._base.cuda import gpu_fault  # which imports torch

    if fault := gpu_fault():
        raise InputError(f"{fault}. To run on the CPU instead, put CUDA_VISIBLE_DEVICES= before the command.")


@contextmanager
def claim_gpus(count: int) -> Iterator[None]:
    """Shows torch only GPUs that no other job holds. The locks die with the process."""
    visible = visible_gpus()
    if 0 < len(visible) < count:
        raise InputError(f"training.devices is {count}, but only {len(visible)} GPUs are visible. Lower it.")
    # Slurm numbers each job's own GPUs from 0, so only jobs of one allocation compete.
    folder = STATE / "gpus" / file_name(socket.gethostname() + os.environ.get("SLURM_JOB_ID", ""))
    while True:
        with ExitStack() as held:
            claimed: list[str] = []
            for name in visible:
                if len(claimed) < count:
                    with suppress(Timeout):
                        held.enter_context(FileLock(folder / file_name(name), blocking=False))
                        claimed.append(name)
            if len(claimed) == min(count, len(visible)):
                if claimed or not count:  # otherwise torch may yet find a GPU that nvidia-smi did not list
                    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(claimed)
                yield
                return
        time.sleep(1)
