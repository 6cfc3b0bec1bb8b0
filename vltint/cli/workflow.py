"""The commands that work on a workspace."""

import gc
import logging
import os
import shlex
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from vltint._base.errors import InputError
from vltint._base.install import require
from vltint._base.layout import PARAMS, STATE

if TYPE_CHECKING:
    from vltint._study.study import Study

logger = logging.getLogger(__name__)


def init(options: Namespace) -> None:
    from vltint._workflow.init_streams import parse_streams
    from vltint._workflow.workspace import create_workspace

    splits = {split: path for split in ("train", "val", "test") if (path := getattr(options, split))}
    has_source = options.videos or options.features or options.variant  # some variants read no video
    is_own_data = splits or ((options.videos or options.features) and not options.study)
    if is_own_data and not (has_source and options.train and options.val):
        raise InputError("For your own data, give --videos or --features, --train and --val together.")
    if options.study and splits:
        raise InputError("--study names a study with data of its own. Give it, or your annotations, and not both.")
    create_workspace(
        options.dir,
        options.study or "sample",
        options.videos,
        splits,
        options.extractors,
        options.snippets,
        options.variant,
        options.seeds,
        options.min_coverage,
        parse_streams(options.features, options.rate),
    )
    logger.info("Wrote %s. Next: vltint run %s", options.dir / PARAMS, shlex.quote(str(options.dir)))


def enter(folder: Path) -> None:
    if not (folder / PARAMS).is_file():
        raise InputError(f"{folder} has no {PARAMS}. Make a workspace with: vltint init {shlex.quote(str(folder))}")
    os.chdir(folder)


def enter_upgraded(folder: Path) -> "Study":
    """For a command that reads or changes results. Returns the workspace's study."""
    from vltint._upgrade.plan import Upgrade

    enter(folder)
    (upgrade := Upgrade()).apply_alone()
    return upgrade.study


def snakemake_command(*arguments: str) -> list[str]:
    from vltint._workflow.workspace import require_our_snakefile

    require_our_snakefile(Path())
    # Ours come first, so that the user's own --cores wins. The last takes one value, so a target can follow it.
    return [sys.executable, "-P", "-m", "snakemake", "--cores", "all", "--snakefile", "Snakefile", *arguments]


def run(options: Namespace) -> None:
    require("snakemake")
    enter(options.dir)
    if not Path("Snakefile").exists():  # which would start the upgrade
        from snakemake.cli import get_argument_parser

        is_dry = get_argument_parser().parse_args(options.snakemake).dryrun
        upgrade(Namespace(dir=Path(), dry_run=is_dry))
        if is_dry:
            return
    os.execv(sys.executable, snakemake_command(*options.snakemake))


def upgrade(options: Namespace) -> None:
    from vltint._upgrade.plan import Upgrade

    enter(options.dir)
    if not (planned := Upgrade()).steps:
        print("The workspace is up to date.")
    elif options.dry_run:
        print(planned.preview())
    else:
        planned.apply_alone()


def accept(options: Namespace) -> None:
    from vltint._workflow.lock import hold_workspace
    from vltint._workflow.vouching import accept_all

    study = enter_upgraded(options.dir)
    with hold_workspace():
        count = accept_all(study.name)
    print(f"Accepted the results of {count} jobs as made by the current code.")
    if count:
        print("The next run writes the tables again, with a note that says so.")


def ui(options: Namespace) -> None:
    from vltint.reporting.mlflow_store import open_ui, server

    enter_upgraded(options.dir)
    _catch_up_mirror()
    if server():
        logger.info("The runs are on the server in MLFLOW_TRACKING_URI. Open that address.")
    else:
        logger.info("MLflow is starting at http://127.0.0.1:%d", options.port)
        open_ui(options.port)


def pending_files(target: str) -> tuple[subprocess.CompletedProcess[str], list[str]]:
    """How the planning of `target` ended, and a line for each file that it would write."""
    planned = subprocess.run(snakemake_command(target, "--summary"), capture_output=True, text=True, check=False)
    return planned, [line for line in planned.stdout.splitlines() if line.endswith("\tupdate pending")]


def _catch_up_mirror() -> None:
    """As after `dvc pull`. Runs the rule `track`, if that takes no other job."""
    planned, pending = pending_files("track")
    if planned.returncode:
        logger.warning(
            "The study cannot be planned, so MLflow shows it as it was last built.\n%s", planned.stderr.strip()
        )
    elif any(not line.startswith(f"{STATE}/") for line in pending):
        logger.warning("The study is not up to date. MLflow shows it as far as it has been built.")
    elif pending and subprocess.call(snakemake_command("track")):
        logger.warning("MLflow could not be brought up to date, and shows the runs that it has.")


def link(options: Namespace) -> None:
    from vltint._workflow import dvc_links

    dvc_links.link(enter_upgraded(Path()))


def job(options: Namespace) -> None:
    gc.disable()  # `run_job` turns it on again once it has imported the step
    from vltint._workflow.code.sources import use_frozen

    use_frozen()  # before any of the job's code is imported
    from vltint._workflow.job import run_job

    run_job(options.settings, options.description, options.step, options.log, options.param)
