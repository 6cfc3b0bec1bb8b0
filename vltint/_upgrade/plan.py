"""What it takes to bring the workspace in the current folder up to this release."""

import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from vltint._base.layout import PARAMS
from vltint._study.load import resolve_study
from vltint._upgrade import files, misread, misread_inputs, models, receipts, records, shared, stamps
from vltint._upgrade.settings import upgraded_settings
from vltint._upgrade.step import Step
from vltint._version import VERSION
from vltint._workflow import kept
from vltint._workflow.lock import hold_workspace
from vltint.config.merging import merged

logger = logging.getLogger(__name__)


class Upgrade:
    """`study` is as it will be afterwards. `overrides` are Snakemake's --config, and None outside Snakemake."""

    def __init__(self, overrides: dict[str, Any] | None = None) -> None:
        params, self._settings_steps = upgraded_settings()
        self.study = resolve_study(merged(params, overrides or {}), PARAMS)
        self._needs_snakefile = overrides is None and not Path("Snakefile").exists()

    @cached_property
    def steps(self) -> list[Step]:
        """None for a workspace that is up to date."""
        return [*self._settings_steps, *files.workflow_files(self._needs_snakefile), *self._steps_for_results()]

    def _steps_for_results(self) -> Iterator[Step]:
        study = self.study
        if not [folder for folder in stamps.folders_of(study.name) if stamps.is_outdated(folder)]:
            # What version 0.1 made waits for its variant to return to the study, or its videos to this machine.
            yield from (*receipts.adopt_returned(study), *misread.videos(study))
            yield from misread_inputs.pictures(study, is_outdated=False)
            return
        yield from files.name_networks(study)
        yield from records.carry_over(study)
        yield from receipts.adopt(study)
        yield from models.rename_checkpoints(study)
        yield from models.record_decoding(study)
        yield from shared.trim_copies(study)
        yield from shared.move_frames(study)
        yield from misread.annotations(study)
        yield from misread.overlaps(study)
        yield from misread.videos(study)
        yield from misread_inputs.pictures(study, is_outdated=True)
        yield from misread_inputs.activations(study)
        yield from misread_inputs.subtitles(study)
        yield Step(f"Stamp the results as of version {VERSION}, and link them into .vltint/kept.", _keep_all)

    def preview(self) -> str:
        lines = "".join(f"  - {step.description}\n" for step in self.steps)
        return (
            f"A real run, or 'vltint upgrade', first brings this workspace up to version {VERSION}:\n{lines}"
            "Nothing has been changed. After the upgrade, a dry run lists the jobs."
        )

    def apply_alone(self) -> None:
        """Outside a run. It takes the workspace's lock only if there is something to do."""
        if self.steps:
            with hold_workspace():
                self.apply()

    def apply(self) -> None:
        """The caller holds the workspace. The stamps come last, so a killed upgrade goes on with the next run."""
        for step in self.steps:
            logger.info("Upgrade: %s", step.description)
            step.action()
        stamps.stamp(self.study.name)


def _keep_all() -> None:
    """Other studies' too, which DVC may delete before they are next built."""
    kept.keep(*Path("data").glob("*/**/*"), *Path("results").glob("*/**/*"))
