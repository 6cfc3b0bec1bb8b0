"""The commands that work on a workspace."""

import logging
import os
import shlex
import sys
import traceback
from argparse import Namespace
from pathlib import Path

from vltint._errors import InputError, JobError

logger = logging.getLogger(__name__)

_PARAMS = Path("params.yaml")


def init(options: Namespace) -> None:
    from vltint._pipeline.workspace import create_workspace

    splits = {split: path for split in ("train", "val", "test") if (path := getattr(options, split))}
    if (options.videos or splits) and not (options.videos and options.train and options.val):
        raise InputError("For your own data, give --videos, --train and --val together.")
    create_workspace(
        options.dir,
        options.videos,
        splits,
        options.extractors,
        options.snippets,
        options.variant,
        options.min_coverage,
    )
    logger.info("Wrote %s. Next: vltint run %s", options.dir / _PARAMS, shlex.quote(str(options.dir)))


def _enter(folder: Path) -> None:
    if not (folder / _PARAMS).is_file():
        raise InputError(f"{folder} has no {_PARAMS}. Make a workspace with: vltint init {shlex.quote(str(folder))}")
    os.chdir(folder)


def _snakemake(arguments: list[str]) -> list[str]:
    from vltint._config.load import SHIPPED

    # Ours come first, so that the user's own --cores wins. The last takes one value, so a target can follow it.
    return [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--cores",
        "all",
        "--snakefile",
        str(SHIPPED / "Snakefile"),
        *arguments,
    ]


def run(options: Namespace) -> None:
    _enter(options.dir)
    os.execv(sys.executable, _snakemake(options.snakemake))


def accept(options: Namespace) -> None:
    from vltint._config.load import load_study
    from vltint._pipeline.graph import build_jobs
    from vltint._pipeline.ledger import Ledger

    _enter(options.dir)
    study = load_study(_PARAMS)
    print(f"Accepted the results of {Ledger(study.name).accept(build_jobs(study))} jobs as made by the current code.")


def ui(options: Namespace) -> None:
    from vltint import _tracking
    from vltint._config.load import load_study
    from vltint._pipeline.graph import build_jobs
    from vltint._pipeline.ledger import Ledger
    from vltint._pipeline.plan import assess, freeze
    from vltint._pipeline.runner import run_job

    _enter(options.dir)
    study = load_study(_PARAMS)
    stale = assess(build_jobs(study), Ledger(study.name))
    if any(need.name in stale for need in stale.get("track", ())):
        logger.warning("The study is not up to date. MLflow shows it as far as it has been built.")
    elif "track" in stale:  # as after `dvc pull`
        run_job(freeze(study), "track")
    if _tracking.server():
        logger.info("The runs are on the server in MLFLOW_TRACKING_URI. Open that address.")
    else:
        logger.info("MLflow is starting at http://127.0.0.1:%d", options.port)
        _tracking.open_ui(options.port)


def job(options: Namespace) -> None:
    from vltint._pipeline.runner import run_job

    options.log.parent.mkdir(parents=True, exist_ok=True)
    log = logging.FileHandler(options.log, encoding="utf-8", errors="backslashreplace")
    log.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("vltint").addHandler(log)
    try:
        run_job(options.settings, options.name)
    except (InputError, JobError, OSError):
        raise
    except Exception:
        log.handle(logging.makeLogRecord({"levelname": "ERROR", "msg": traceback.format_exc()}))
        raise
