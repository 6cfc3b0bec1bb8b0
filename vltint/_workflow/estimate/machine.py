"""Trials under the load that the run will put on this machine."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, TypeVar

from snakemake.utils import available_cpu_count

from vltint._base import progress
from vltint._base.gpus import visible_gpus
from vltint._workflow.devices import require_working_gpus
from vltint._workflow.steps import STEPS
from vltint.config.resources import JobResources

_Result = TypeVar("_Result")
_MOST_TRIALS_AT_ONCE = 4
# What a step imports only once it runs.
_LATE_IMPORTS = {
    "train": ["torch._dynamo", "mlflow.store.tracking.sqlalchemy_store"],
    "predict": ["vltint.systems.trained"],
    "curves": ["vltint.reporting.figures.curves"],
    "track": ["mlflow"],
}


def cores() -> int:
    return available_cpu_count()


def gpus(resources: JobResources) -> int:
    return len(visible_gpus()) if resources.gpu else 0


def at_once(resources: JobResources, jobs: int) -> int:
    """How many of these jobs Snakemake runs together."""
    return max(min(jobs, cores() // resources.threads, gpus(resources) or jobs), 1)


def side_by_side(resources: JobResources, jobs: int, trial: Callable[..., _Result], *arguments: Any) -> list[_Result]:
    """Runs `trial(number, *arguments)` in as many processes as will share the cores, since they slow each other."""
    count = 1 if gpus(resources) else min(at_once(resources, jobs), _MOST_TRIALS_AT_ONCE)
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as processes:
        started = [processes.submit(_as_a_job, resources, trial, number, *arguments) for number in range(count)]
        return [each.result() for each in started]


def _as_a_job(resources: JobResources, trial: Callable[..., _Result], *arguments: Any) -> _Result:
    if not resources.gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    require_working_gpus()
    import torch

    torch.set_num_threads(min(resources.threads, cores()))
    progress.line = None
    return trial(*arguments)


def seconds_to_start(steps: Sequence[str]) -> dict[str, float]:
    """Every job is a process, which must first import its step."""

    def timed(step: str) -> float:
        modules = ["vltint.cli.main", f"vltint._workflow.steps.{STEPS[step].module}", *_LATE_IMPORTS.get(step, ())]
        program = f"import gc; gc.disable(); import {', '.join(modules)}; gc.freeze()"  # as a job does
        started = time.perf_counter()
        subprocess.run([sys.executable, "-P", "-c", program], check=True)
        return time.perf_counter() - started

    with ThreadPoolExecutor(cores()) as threads:
        return dict(zip(steps, threads.map(timed, steps), strict=True))
