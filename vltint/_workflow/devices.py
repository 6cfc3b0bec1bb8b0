"""Giving parallel jobs different GPUs."""

import logging
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

from filelock import FileLock, Timeout

from vltint._errors import InputError
from vltint._layout import STATE, file_name
from vltint.config.resources import JobResources
from vltint.config.study import Study

logger = logging.getLogger(__name__)

_RESOURCE_GROUPS = {
    "fetch_annotations": "fetch",
    "fetch_videos": "fetch",
    "draw_sample": "fetch",
    "extract": "extract",
    "embed_text": "extract",
    "embed_stream": "extract",
    "train": "train",
    "predict": "predict",
    "inspect_attention": "predict",
}


def resources_of(study: Study, step: str) -> JobResources:
    return getattr(study.resources, _RESOURCE_GROUPS.get(step, "other"))


def gpus_wanted(study: Study, step: str, wildcards: Mapping[str, str]) -> int:
    if not resources_of(study, step).gpu:
        return 0
    return study.variants[wildcards["variant"]].training.devices if step == "train" else 1


def visible_gpus() -> list[str]:
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in chosen.split(",") if name.strip() not in ("", "-1")]
    return list(_installed_gpus())


@cache
def _installed_gpus() -> tuple[str, ...]:
    if shutil.which("nvidia-smi") is None:
        return ()
    listed = subprocess.run(
        ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"],
        capture_output=True,
        text=True,
        check=False,
    )
    if listed.returncode:
        logger.warning("nvidia-smi failed, so jobs run on the CPU: %s", (listed.stdout + listed.stderr).strip()[:200])
        return ()
    return tuple(listed.stdout.split())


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
