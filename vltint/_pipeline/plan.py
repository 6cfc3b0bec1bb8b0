"""The Snakefile's view of a study.

Each rule's output is an empty stamp. Before Snakemake looks, the stamps of current results are made and the
others removed. Snakemake thus needs no file ages, and never deletes a model because its job was scheduled.
"""

import logging
import os
import shlex
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from vltint import _fingerprints
from vltint._config.load import load_study
from vltint._config.study import Study
from vltint._datasets.predictions import read_predictions
from vltint._errors import InputError
from vltint._evaluation.meteor import NO_JAVA, java_available
from vltint._evaluation.results import scored_files
from vltint._files import write_text
from vltint._layout import STATE, ResultPaths
from vltint._pipeline.devices import gpus_wanted, resources_of, visible_gpus
from vltint._pipeline.graph import build_jobs
from vltint._pipeline.job import Job
from vltint._pipeline.ledger import Ledger, discard_outputs
from vltint._pipeline.messages import reported
from vltint._pipeline.runner import FORCED_RULES

logger = logging.getLogger(__name__)

PARAMS = Path("params.yaml")
_FROZEN_SETTINGS = "VLTINT_SETTINGS"


def freeze(study: Study) -> Path:
    """Jobs read this copy, so that editing params.yaml does not disturb a run."""
    text = study.model_dump_json(indent=1)
    path = STATE / study.name / "settings" / f"{_fingerprints.of_value(text)}.json"
    if not path.exists():
        write_text(path, text)
    return path


def assess(jobs: list[Job], ledger: Ledger) -> dict[str, list[Job]]:
    """The jobs whose results may be stale, each with the jobs that it must wait for."""
    current = {job.name for job in jobs if ledger.is_current(job, ledger.inputs(job))}
    demanded = {need.name for job in jobs if job.name not in current for need in job.needs}
    idle = {job.name for job in jobs if job.is_source and not ledger.has_outputs(job)} - demanded
    stale: dict[str, list[Job]] = {}
    for job in jobs:
        needs = [need for need in job.needs if need.name not in idle]
        if job.name not in current or any(need.name in stale for need in needs):
            stale[job.name] = needs
    return stale


class Plan:
    def __init__(self, workflow: Any, overrides: dict[str, Any]) -> None:
        self._workflow = workflow
        self._needs: dict[str, list[Job]] = {}
        with reported():
            if workflow.is_main_process:
                self.study = load_study(PARAMS, overrides)
                os.environ[_FROZEN_SETTINGS] = str(freeze(self.study))
            else:  # a cluster node, reading the Snakefile again for one job
                self.study = Study.model_validate_json(Path(os.environ[_FROZEN_SETTINGS]).read_bytes())
            self._jobs = {job.name: job for job in build_jobs(self.study)}
            self.results = ResultPaths(self.study.name)
            if workflow.is_main_process:
                self._prepare()

    def _prepare(self) -> None:
        ledger = Ledger(self.study.name)
        self._stale = assess(list(self._jobs.values()), ledger)
        ledger.cache.save()
        for name, job in self._jobs.items():
            self._needs[name] = self._stale.get(name, [need for need in job.needs if need.name not in self._stale])
        fetched = {path for job in self._jobs.values() if job.is_source for path in job.outputs}
        for path in sorted(ledger.absent - fetched):
            logger.warning("%s is not on this machine. Results that were made from it are taken as they are.", path)
        if not java_available():
            logger.warning(NO_JAVA)

        # Unlike Snakemake's own lock, this one dies with its process, so a kill needs no --unlock.
        self._lock = FileLock(STATE / "run.lock", blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError("Another run is active in this workspace. Wait for it, or stop it.") from None
        for name in self._jobs:
            stamp = Path(self.stamp(name))
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.unlink(missing_ok=True)
            if name not in self._stale:
                stamp.touch()
                os.utime(stamp, (1, 1))  # all equally old, so that none looks newer than its dependants
        if (gpus := len(visible_gpus())) and "gpu" not in self._workflow.global_resources and not self._on_cluster:
            self._workflow.register_resource("gpu", gpus)

    @property
    def _on_cluster(self) -> bool:
        return self._workflow.non_local_exec

    def start(self) -> None:
        """Before the first job of a real run."""
        with reported():
            for scored, path in scored_files(self.study):
                if scored.seed is None and f"score/{scored.dataset}" in self._stale:
                    read_predictions(path)  # a fault must show now, not after the training
        jobs = list(self._workflow.dag.needrun_jobs())
        forced = {job.rule.name for job in jobs if self._workflow.dag.reason(job).forced}
        os.environ[FORCED_RULES] = " ".join(forced)
        # If the run fails or is partial, no table may stay behind to show old numbers.
        for name in {*self._stale, *(job.rule.name for job in jobs)} & {"tables", "html_report"}:
            discard_outputs(self._jobs[name])

    def stamp(self, name: str) -> str:
        return str(STATE / self.study.name / "done" / name)

    def stamps(self, *rules: str) -> list[str]:
        return [self.stamp(name) for name, job in self._jobs.items() if job.rule in rules]

    def log(self, name: str) -> str:
        return str(Path("logs", self.study.name, f"{name}.log"))

    def _for_job(self, rule: str, answer: Callable[[Job], Any]) -> Callable[[Iterable[str]], Any]:
        def look_up(wildcards: Iterable[str]) -> Any:
            return answer(self._jobs["/".join([rule, *wildcards])])

        return look_up

    def needs(self, rule: str) -> Callable:
        return self._for_job(rule, lambda job: [self.stamp(need.name) for need in self._needs.get(job.name, ())])

    def command(self, rule: str) -> Callable:
        start = [sys.executable, "-P", "-m", "vltint", "job", os.environ[_FROZEN_SETTINGS]]
        return self._for_job(rule, lambda job: shlex.join([*start, job.name]))

    def resource(self, rule: str, name: str) -> Callable:
        if name == "gpu":
            return self._for_job(rule, self._gpus)
        return self._for_job(rule, lambda job: getattr(resources_of(self.study, job), name))

    def _gpus(self, job: Job) -> int | None:
        return (gpus_wanted(self.study, job) if self._on_cluster or visible_gpus() else 0) or None
