"""This machine's GPUs, found without torch."""

import logging
import os
import shutil
import subprocess
from functools import cache

logger = logging.getLogger(__name__)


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
