"""Running one job, unless its result turns out to be current."""

import importlib
import logging
import os
import shutil
from pathlib import Path

from filelock import FileLock

from vltint._config.study import Study
from vltint._layout import STATE
from vltint._pipeline import code
from vltint._pipeline.devices import claim_gpus, gpus_wanted
from vltint._pipeline.graph import build_jobs
from vltint._pipeline.job import Job, Postponed, Task
from vltint._pipeline.ledger import Ledger

logger = logging.getLogger(__name__)

FORCED_RULES = "VLTINT_FORCED_RULES"


def run_job(settings_file: Path, name: str) -> None:
    study = Study.model_validate_json(settings_file.read_bytes())
    job = next(job for job in build_jobs(study) if job.name == name)
    # A job that outlived a killed Snakemake may still be at work.
    with FileLock(STATE / study.name / "locks" / f"{name}.lock"):
        _run(study, settings_file, job)


def _run(study: Study, settings_file: Path, job: Job) -> None:
    ledger = Ledger(study.name)
    inputs = ledger.inputs(job)
    forced = job.rule in os.environ.get(FORCED_RULES, "").split()
    if not forced and ledger.is_current(job, inputs):
        logger.info("%s: its inputs came out unchanged, so its result stands", job.name)
        return
    key, scratch = ledger.key(job, inputs), STATE / study.name / "unfinished" / job.name
    task = Task(study, settings_file, key, code.fingerprint(job), ledger.accepted_code(job), forced, scratch)
    if job.is_source:
        job.receipt.unlink(missing_ok=True)  # its outputs have no fingerprints to show a run cut short
    with claim_gpus(gpus_wanted(study, job)):
        step = importlib.import_module(f"vltint._pipeline.steps.{job.rule}")
        try:
            more_outputs = step.run(task, **job.arguments)
        except Postponed:
            return
    ledger.sign(job, inputs, more_outputs or ())
    if scratch.exists():
        shutil.rmtree(scratch)
