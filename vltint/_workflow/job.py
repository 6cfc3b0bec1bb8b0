"""One job's process: its log, its locks and its GPUs, around the step that does the work."""

import gc
import importlib
import json
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from filelock import FileLock, Timeout

from vltint._base import progress
from vltint._base.errors import InputError, JobError
from vltint._base.files import read_record
from vltint._base.layout import STATE, revisions_file
from vltint._study.study import Study
from vltint._workflow import kept
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.devices import claim_gpus, gpus_wanted, require_working_gpus
from vltint._workflow.messages import show
from vltint._workflow.steps import STEPS
from vltint.features.networks import hub

logger = logging.getLogger(__name__)

FORCED_RULES = "VLTINT_FORCED_RULES"
AS_RANK = "VLTINT_AS_RANK"  # is set for the processes over which one job spreads its work
_BARS = 8


@dataclass(frozen=True)
class Task:
    """What a step is told when its job runs."""

    study: Study
    input: SimpleNamespace  # the files that its rule names: each a Path, or a list of them
    output: SimpleNamespace
    log: Path
    param: str  # the one that the rule passes on, if any. For a step that resumes, it is the `code`
    forced: bool

    @property
    def unfinished(self) -> Path:
        """A folder for half-finished work. It is deleted once the job's result is recorded."""
        return job_folder("unfinished", self.log)

    @property
    def accepted_code(self) -> set[str]:
        """This code, and earlier code whose half-finished work still counts."""
        return AcceptedCode(self.study.name).equal_to(self.param)


def job_folder(kind: str, log: str | Path) -> Path:
    """A folder for one job, named like its log: logs/<study>/<job>.log -> .vltint/<study>/<kind>/<job>"""
    study, *job = Path(log).with_suffix("").parts[1:]
    return STATE.joinpath(study, kind, *job)


def reuse_note(log: str | Path) -> Path:
    """Where Snakemake's process tells a job of a kept result that has its params and inputs."""
    return Path(f"{job_folder('reuse', log)}.json")


def describe(wildcards: Any, input: Any, output: Any) -> str:
    """A job as an argument of `vltint job`. Files without a name are left out, since they can be many."""
    return json.dumps([dict(each.items()) for each in (wildcards, input, output)])


def _paths(named: dict[str, Any]) -> SimpleNamespace:
    return SimpleNamespace(**{k: list(map(Path, v)) if isinstance(v, list) else Path(v) for k, v in named.items()})


def run_job(settings_file: Path, description: str, step: str, log: Path, param: str) -> None:
    study, (wildcards, input, output) = Study.model_validate_json(settings_file.read_bytes()), json.loads(description)
    task = Task(study, _paths(input), _paths(output), log, param, step in os.environ.get(FORCED_RULES, "").split())
    arguments = {name: int(value) if name in ("seed", "shard") else value for name, value in wildcards.items()}
    if AS_RANK in os.environ:  # the job's first process holds its locks and its GPUs
        with logged_to(log):
            getattr(_import_step(step), step)(task, **arguments)
        return
    # A job that outlived a killed Snakemake may still be at work.
    alone = FileLock(f"{job_folder('locks', log)}.lock")
    hub.record = revisions_file(study.name)
    with logged_to(log), alone:
        if not _put_back(reuse_note(log)):
            with claim_gpus(gpus_wanted(study, step, wildcards)), _line_for_bars():
                require_working_gpus()
                getattr(_import_step(step), step)(task, **arguments)
    kept.keep(hub.record)
    gc.freeze()  # the process ends here, so a last collection would only delay the next job


def _put_back(note: Path) -> bool:
    if note.exists() and kept.put_back(Path((offer := read_record(note, "provenance"))["set"]), offer["outputs"]):
        logger.info("An earlier run made this result, so it is put back from %s.", offer["set"])
        return True
    note.unlink(missing_ok=True)
    return False


def _import_step(step: str) -> ModuleType:
    """What libraries make as they load is no garbage, and searching it again and again costs each job seconds."""
    gc.set_threshold(*gc.get_threshold()[:2], 100)  # fewer full searches, for those that load later, such as MLflow
    try:
        return importlib.import_module(f"vltint._workflow.steps.{STEPS[step].module}")
    finally:
        gc.freeze()
        gc.enable()


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """In one line, and once: on a full disk, logging would print a traceback for every message."""
        if not isinstance(error := sys.exception(), OSError):
            return super().handleError(record)
        self.setLevel(logging.CRITICAL + 1)
        return show(f"warning: {self.baseFilename} cannot be written: {error.strerror}.")


@contextmanager
def logged_to(log: Path) -> Iterator[None]:
    """The log gets every message, and the terminal only warnings and errors."""
    package = logging.getLogger("vltint")
    for terminal in package.handlers:
        terminal.setLevel(logging.WARNING)
    log.parent.mkdir(parents=True, exist_ok=True)
    file = _LogFile(log, encoding="utf-8", errors="backslashreplace")
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    package.addHandler(file)
    try:
        yield
    except (InputError, JobError, OSError):
        raise
    except Exception:
        file.handle(logging.makeLogRecord({"levelname": "ERROR", "msg": traceback.format_exc()}))
        raise


@contextmanager
def _line_for_bars() -> Iterator[None]:
    """Takes the first line of the terminal that no other job draws a bar on."""
    with ExitStack() as held:
        progress.line = None
        for line in range(_BARS):
            with suppress(Timeout):
                held.enter_context(FileLock(STATE / "bars" / str(line), blocking=False))
                progress.line = line
                break
        yield
