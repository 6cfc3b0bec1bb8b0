"""`vltint estimate`: the time and the disk that a study will take on this machine."""

import shlex
import shutil
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path

from vltint._base.errors import InputError, JobError
from vltint._base.install import require
from vltint._base.layout import STATE, DataPaths
from vltint.cli.workflow import enter_upgraded, pending_files, snakemake_command


def estimate(options: Namespace) -> None:
    require("snakemake")
    from vltint._workflow.estimate import machine, stages
    from vltint._workflow.locations import fetches_videos

    study = enter_upgraded(options.dir)
    planned, pending = pending_files("features")
    if planned.returncode:
        raise InputError(f"The study cannot be planned.\n{planned.stderr.strip()}")
    if pending:
        targets = []
        for name, dataset in study.datasets.items():
            if dataset.is_imported or study.tracks_of(name):
                raise InputError(
                    f"datasets.{name} has streams whose sizes are known once they are imported or transcribed. "
                    f"First run: vltint run {shlex.quote(str(options.dir))} features"
                )
            paths = DataPaths(study.name, name)
            is_at_hand = not fetches_videos(dataset) or (paths.raw / "videos").exists()
            targets.append(str(paths.listing if study.parts and is_at_hand else paths.ids))
        if subprocess.call(snakemake_command(*targets)):
            raise JobError("The annotations and the list of videos could not be made. The cause is printed above.")
    STATE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=STATE.absolute()) as scratch:  # on the disk that the run will write to
        found = list(stages.estimate(study, not pending, Path(scratch)))
    total = stages.Stage("total", sum(each.seconds or 0 for each in found), sum(each.bytes for each in found))
    width = max(len(stage.name) for stage in found)
    print(f"{'':{width}}  {'hours':>9}  {'GB':>8}")
    for stage in (*found, total):
        hours = "untimed" if stage.seconds is None else f"{stage.seconds / 3600:.2f}"
        print(f"{stage.name:{width}}  {hours:>9}  {stage.bytes / 1e9:8.2f}")
    print(
        f"On {machine.cores()} cores and {machine.gpus(study.resources.train)} GPUs, with no early stop. "
        f"{'' if pending else 'The features are built already. '}{shutil.disk_usage('.').free / 1e9:.0f} GB are free."
    )
