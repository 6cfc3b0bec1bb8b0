"""What the Snakefile does before it plans, and around a real run."""

import gc
import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import snakemake.workflow
from snakemake.io import is_flagged
from snakemake.settings.enums import PersistenceBackend, RerunTrigger

from vltint._base import fingerprints
from vltint._base.allocator import TUNABLES, tunables_for_training
from vltint._base.files import write_text
from vltint._base.gpus import visible_gpus
from vltint._base.layout import PLANNING, ResultPaths, dvc_experiment
from vltint._base.records import record_of
from vltint._study.study import Study
from vltint._workflow import console, dvc_links, kept
from vltint._workflow.checks import check_paths, check_predictions, given_files
from vltint._workflow.code.sources import PACKAGE, freeze, use_frozen
from vltint._workflow.job import FORCED_RULES, describe
from vltint._workflow.lock import hold_workspace
from vltint._workflow.messages import reported, show
from vltint._workflow.provenance import BesideOutputs
from vltint._workflow.stale_reports import delete_stale_reports, delete_stray_scores
from vltint._workflow.steps import is_our_rule, step_of
from vltint.config.features import PIXELS
from vltint.config.names import DECODERS
from vltint.config.shipped import SHIPPED
from vltint.reporting import local_store

logger = logging.getLogger(__name__)

_FROZEN_SETTINGS = "VLTINT_SETTINGS"
_LARGEST_CHECKSUM = 10**9  # Snakemake goes by a larger input's time, and its default is 1 MB
_DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's: jobs, in so many seconds
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_TRIGGERS = {RerunTrigger.PARAMS, RerunTrigger.INPUT, RerunTrigger.CODE}


class Upgrade(Protocol):
    """Reads params.yaml, and knows what it takes to bring the workspace up to this release."""

    study: Study

    @property
    def steps(self) -> Sequence[object]: ...

    def preview(self) -> str: ...

    def apply(self) -> None: ...


def prepare(workflow: Any, find_upgrade: Callable[[], Upgrade]) -> Study:
    """The study that params.yaml names. Exits with a short message if a setting is wrong."""
    # Neither the libraries nor the graph of jobs are garbage, and searching them would take a fifth of an idle run.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if not workflow.is_main_process:  # a cluster node, reading the Snakefile again for one job
        use_frozen()
        return Study.model_validate_json(Path(os.environ[_FROZEN_SETTINGS]).read_bytes())
    with reported():
        upgrade = find_upgrade()
    study = upgrade.study

    # Jobs read this copy, so that editing params.yaml does not disturb a run.
    text = study.model_dump_json(indent=1)
    os.environ[_FROZEN_SETTINGS] = str(PLANNING / f"settings.{fingerprints.of_value(text)}.json")
    write_text(Path(os.environ[_FROZEN_SETTINGS]), text)
    if PACKAGE.parent == SHIPPED:  # jobs must run the code that was planned with, in a copy of the checkout too
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SHIPPED), os.environ.get("PYTHONPATH")]))
    if workflow.workflow_settings.persistence_backend != PersistenceBackend.FILE:
        logger.warning("The db persistence back end is not used: records must lie beside the results, for DVC.")
        workflow.workflow_settings.persistence_backend = PersistenceBackend.FILE
    snakemake.workflow.FilePersistence = partial(_Run, upgrade)
    console.condense(workflow)
    return study


def job_command(wildcards: Any, input: Any, output: Any) -> str:
    """The start of a rule's command. A param that takes `output` is not recorded, so this machine's paths are not."""
    job = [os.environ[_FROZEN_SETTINGS], describe(wildcards, input, output)]
    return shlex.join([sys.executable, "-P", "-m", "vltint", "job", *job])


def training_command(wildcards: Any, input: Any, output: Any, resources: Any) -> str:
    setting = "" if resources.get("gpu") else f"{TUNABLES}={shlex.quote(tunables_for_training())} "
    return setting + job_command(wildcards, input, output)


class _Run(BesideOutputs):
    """Takes the place of Snakemake's lock. An `onstart` would be lost to one in the user's Snakefile."""

    def __init__(self, upgrade: Upgrade, dag: Any, **options: Any) -> None:
        self.study, workflow = upgrade.study, dag.workflow
        dag.max_checksum_file_size = max(dag.max_checksum_file_size, _LARGEST_CHECKSUM)
        workflow.dag_settings.max_checksum_file_size = dag.max_checksum_file_size
        with reported():
            super().__init__(dag=dag, **options)
            if not set(workflow.rerun_triggers) >= _TRIGGERS:
                logger.warning("rerun-triggers is widened to params, input and code, or stale results would pass.")
                workflow.dag_settings.rerun_triggers = {*workflow.rerun_triggers, *_TRIGGERS}
            _lift_default_rate_limit(workflow)
            _plan_once(dag)
            if (gpus := len(visible_gpus())) and "gpu" not in workflow.global_resources and not on_cluster(workflow):
                workflow.register_resource("gpu", gpus)
            if workflow.executor_plugin and not workflow.dryrun:
                self._held, self.lock = hold_workspace(), self._running
                upgrade.apply()
                _undo_deletions(self.study)
            elif upgrade.steps:  # until they are done, every job would seem stale
                print(upgrade.preview())
                raise SystemExit(0)
            self._given = given_files(self.study, workflow.rules)
            check_paths(self.study, self._given.values())

    @contextmanager
    def _running(self) -> Iterator[None]:
        os.environ[FORCED_RULES] = " ".join(step_of(rule.name) for rule in self.dag.forcerules)
        with reported():
            self._freeze_code()
            local_store.follow_workspace(ResultPaths(self.study.name).mirror_state)
            dvc_links.repair(self.study)
            delete_stale_reports(self.study, self.dag)
            delete_stray_scores(self.study)
            self.dag.workflow.iocache.clear()  # or Snakemake takes the deleted files for write-protected ones
            _try_gpus(self.study, self.dag)
            _try_classes(self.study, self.dag)
            _try_networks(self.study, self.dag)
            check_predictions(self.study, self._given)
        yield
        kept.prune()
        console.show_results(self.study, self.dag.workflow)

    def _freeze_code(self) -> None:
        for job in self.dag.jobs:
            if is_our_rule(job.rule):
                self._params(job)  # which reads the job's code, if planning has not
        freeze()


def _lift_default_rate_limit(workflow: Any) -> None:
    """Under a limit, each job that ends adds a timer that wakes the scheduler every second until the run's end.

    No option turns it off, and no study starts jobs at the default rate. A limit of the user's stays.
    """
    limit = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE_LIMIT:
        workflow.scheduling_settings.max_jobs_per_timespan = None


def _plan_once(dag: Any) -> None:
    """Snakemake plans each job after a finished checkpoint twice, in case it asks for that one. Ours never do."""
    update = dag.update_checkpoint_dependencies

    def may_ask(job: Any) -> bool:
        is_users_work = not (is_our_rule(job.rule) or job.rule.norun)
        return is_users_work or any(is_flagged(file, "checkpoint_target") for file in job.input)

    async def updating(jobs: Any = None) -> bool:
        """`jobs` have just ended, and are None during planning."""
        return (jobs is not None or any(map(may_ask, dag.jobs))) and await update(jobs)

    dag.update_checkpoint_dependencies = updating


def _undo_deletions(study: Study) -> None:
    """`dvc exp run` deletes whatever dvc.lock does not record, and any checkout may delete another study."""
    if dvc_experiment():
        count = kept.put_back_missing(Path())
    else:
        folders = Path("data", study.name), ResultPaths(study.name).root
        count = 0 if any(folders[0].glob("*/")) else kept.put_back_missing(*folders)
    if count:
        logger.info("Put back %d deleted files from .vltint/kept.", count)


def _try_networks(study: Study, dag: Any) -> None:
    """A wrong network must stop a run before the videos are downloaded, or a model is deleted.

    Loading takes seconds and needs the weights, so it is done only for jobs that have not run with these settings.
    It has a process of its own, which keeps torch out of Snakemake's.
    """
    new = {
        job.rule.name
        for job in dag.needrun_jobs()
        if is_our_rule(job.rule) and job.rule.name in ("extract", "transcribe", "embed_text")
        if not set(job.params.settings) <= set(record_of(job.output[0]).get("params", ()))
    }
    if "transcribe" in new or (new and study.extractors.name != PIXELS):
        show("Loading the extractors. Their first use downloads their weights.")
        _try(study, "try_networks", steps=sorted(new))


def _try_classes(study: Study, dag: Any) -> None:
    """The same for the user's models, their parts, and metrics."""
    jobs = [job for job in dag.needrun_jobs() if is_our_rule(job.rule)]
    waiting = {job.wildcards.variant for job in jobs if job.rule.name == "train"}
    variants = sorted(name for name in waiting if set(study.variants[name].classes.values()) - set(DECODERS.values()))
    if variants or (study.metrics and any(step_of(job.rule.name) == "score" for job in jobs)):
        _try(study, "try_classes", variants=variants)


def _try_gpus(study: Study, dag: Any) -> None:
    """The same for the GPUs. A cluster's are on its nodes, where each job checks its own."""
    jobs = (job for job in dag.needrun_jobs() if is_our_rule(job.rule))
    if visible_gpus() and not on_cluster(dag.workflow) and any(job.resources.get("gpu") for job in jobs):
        _try(study, "try_gpus")


def _try(study: Study, step: str, **arguments: Any) -> None:
    if status := subprocess.call([*shlex.split(job_command(arguments, {}, {})), step, f"logs/{study.name}/{step}.log"]):
        raise SystemExit(status)


def on_cluster(workflow: Any) -> bool:
    return bool(workflow.executor_plugin and workflow.non_local_exec)
