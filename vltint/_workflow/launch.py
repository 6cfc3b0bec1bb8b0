"""What the Snakefile does before it plans, and around a real run."""

import logging
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import snakemake.workflow
from filelock import FileLock, Timeout
from snakemake.settings.enums import PersistenceBackend, RerunTrigger

from vltint import _fingerprints
from vltint._errors import InputError
from vltint._files import write_text
from vltint._gpus import visible_gpus
from vltint._layout import PARAMS, PLANNING, STATE
from vltint._workflow import console, dvc_links
from vltint._workflow.checks import check_paths, check_systems
from vltint._workflow.code import PACKAGE
from vltint._workflow.job import FORCED_RULES, job_folder
from vltint._workflow.messages import reported, show
from vltint._workflow.migration.adoption import AdoptingReceipts
from vltint._workflow.provenance import is_ours
from vltint._workflow.records import record_of
from vltint._workflow.rule_names import step_of
from vltint._workflow.stale_reports import delete_stale_reports, delete_stray_scores
from vltint.config.decoders import DECODERS
from vltint.config.features import PIXELS
from vltint.config.load import SHIPPED, load_study
from vltint.config.study import Study
from vltint.reporting import local_store

logger = logging.getLogger(__name__)

_FROZEN_SETTINGS = "VLTINT_SETTINGS"
_LARGEST_CHECKSUM = 10**9  # Snakemake goes by a larger input's time, and its default is 1 MB


def prepare(workflow: Any, overrides: dict[str, Any]) -> Study:
    """The study that params.yaml names. Exits with a short message if a setting or a path is wrong."""
    if not workflow.is_main_process:  # a cluster node, reading the Snakefile again for one job
        return Study.model_validate_json(Path(os.environ[_FROZEN_SETTINGS]).read_bytes())
    with reported():
        study = load_study(PARAMS, overrides)
        check_paths(study)

    # Jobs read this copy, so that editing params.yaml does not disturb a run.
    text = study.model_dump_json(indent=1)
    os.environ[_FROZEN_SETTINGS] = str(PLANNING / f"settings.{_fingerprints.of_value(text)}.json")
    write_text(Path(os.environ[_FROZEN_SETTINGS]), text)
    if PACKAGE.parent == SHIPPED:  # jobs must run the code that was planned with, in a copy of the checkout too
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SHIPPED), os.environ.get("PYTHONPATH")]))
    if workflow.workflow_settings.persistence_backend != PersistenceBackend.FILE:
        logger.warning("The db persistence back end is not used: records must lie beside the results, for DVC.")
        workflow.workflow_settings.persistence_backend = PersistenceBackend.FILE
    snakemake.workflow.FilePersistence = partial(_Run, study)
    console.condense(workflow)
    return study


def job_command() -> str:
    return shlex.join([sys.executable, "-P", "-m", "vltint", "job", os.environ[_FROZEN_SETTINGS]])


class _Run(AdoptingReceipts):
    """Takes the place of Snakemake's lock. An `onstart` would be lost to one in the user's Snakefile."""

    def __init__(self, study: Study, dag: Any, **options: Any) -> None:
        workflow = dag.workflow
        dag.max_checksum_file_size = max(dag.max_checksum_file_size, _LARGEST_CHECKSUM)
        workflow.dag_settings.max_checksum_file_size = dag.max_checksum_file_size
        with reported():
            super().__init__(study, dag=dag, **options)
            if not {RerunTrigger.PARAMS, RerunTrigger.INPUT} <= set(workflow.rerun_triggers):
                logger.warning("rerun-triggers leaves out params or input, so results of old settings pass as current.")
            if (gpus := len(visible_gpus())) and "gpu" not in workflow.global_resources and not on_cluster(workflow):
                workflow.register_resource("gpu", gpus)
            if workflow.executor_plugin and not workflow.dryrun:
                self._hold_workspace()
                local_store.follow_workspace()
                self.lock = self._running

    def _hold_workspace(self) -> None:
        # Unlike Snakemake's own lock, this one dies with its process, so a kill needs no --unlock.
        self._held = FileLock(STATE / "run.lock", blocking=False, thread_local=False)
        try:
            self._held.acquire()
        except Timeout:
            raise InputError("Another run is active in this workspace. Wait for it, or stop it.") from None

    @contextmanager
    def _running(self) -> Iterator[None]:
        os.environ[FORCED_RULES] = " ".join(step_of(rule.name) for rule in self.dag.forcerules)
        with reported():
            self.store_adoptions()
            dvc_links.repair()
            delete_stale_reports(self.study, self.dag)
            delete_stray_scores(self.study)
            self.dag.workflow.iocache.clear()  # or Snakemake takes the deleted files for write-protected ones
            _try_gpus(self.study, self.dag)
            _try_parts(self.study, self.dag)
            _try_networks(self.study, self.dag)
            check_systems(self.study)
        yield
        console.remind_of_dvc(self.dag.workflow)
        console.show_results(self.study, self.dag.workflow)

    async def finished(self, job: Any) -> None:
        await super().finished(job)
        # Not the job's own task: until its result has a record, a kill would cost the whole training.
        if is_ours(job.rule) and job.log and all(Path(file).exists() for file in job.output):
            unfinished = job_folder("unfinished", job.log[0])
            if unfinished.exists():
                shutil.rmtree(unfinished)


def _try_networks(study: Study, dag: Any) -> None:
    """A wrong network must stop a run before the videos are downloaded, or a model is deleted.

    Loading takes seconds and needs the weights, so it is done only for jobs that have not run with these settings.
    It has a process of its own, which keeps torch out of Snakemake's.
    """
    new = {
        job.rule.name
        for job in dag.needrun_jobs()
        if is_ours(job.rule) and job.rule.name in ("extract", "embed_text")
        if not set(job.params.settings) <= set(record_of(job.output[0]).get("params", ()))
    }
    if new and study.extractors.name != PIXELS:
        show("Loading the extractors. Their first use downloads their weights.")
        _try(study, "try_networks", f"steps={','.join(sorted(new))}")


def _try_parts(study: Study, dag: Any) -> None:
    """The same for the user's encoders, decoders and loss terms."""
    waiting = {job.wildcards.variant for job in dag.needrun_jobs() if is_ours(job.rule) and job.rule.name == "train"}
    if own := sorted(name for name in waiting if set(study.variants[name].classes.values()) - set(DECODERS.values())):
        _try(study, "try_parts", f"variants={','.join(own)}")


def _try_gpus(study: Study, dag: Any) -> None:
    """The same for the GPUs. A cluster's are on its nodes, where each job checks its own."""
    jobs = (job for job in dag.needrun_jobs() if is_ours(job.rule))
    if visible_gpus() and not on_cluster(dag.workflow) and any(job.resources.get("gpu") for job in jobs):
        _try(study, "try_gpus")


def _try(study: Study, step: str, *arguments: str) -> None:
    job = [step, *arguments, "--log", f"logs/{study.name}/{step}.log"]
    if status := subprocess.call([*shlex.split(job_command()), *job]):
        raise SystemExit(status)


def on_cluster(workflow: Any) -> bool:
    return bool(workflow.executor_plugin and workflow.non_local_exec)
