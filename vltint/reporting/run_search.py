"""Finding runs in MLflow, and reading their scores back."""

import json
import logging
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError
from vltint._base.files import check_format
from vltint.config.sweeps import flat
from vltint.config.variant import Variant
from vltint.metrics.significance import Resampled
from vltint.reporting import local_store
from vltint.reporting.measured import RowNotes, SplitNotes, metric_notes
from vltint.reporting.mlflow_store import cause_of, connect, every_page, server, workspace_id
from vltint.reporting.results import read_statistics
from vltint.reporting.tracking import (
    DESCRIPTION,
    IN_TABLES,
    WORKSPACE,
    metric_name,
    statistics_folder,
)
from vltint.systems.rows import GIVEN_NOTE

logger = logging.getLogger(__name__)

# A run that was logged before a setting existed had its default.
_DEFAULTS = dict(flat(Variant().model_dump(mode="json", exclude={"decoding"})))


@dataclass(frozen=True)
class FoundRun:
    client: Any
    experiment: str  # study/dataset
    run: Any

    @property
    def name(self) -> str:
        return f"{self.experiment} {self.run.info.run_name}"

    @property
    def dataset(self) -> str:
        return self.experiment.rpartition("/")[2]

    @property
    def tags(self) -> dict[str, str]:
        return self.run.data.tags

    @property
    def description(self) -> dict[str, Any]:
        description = json.loads(self.tags[DESCRIPTION])
        check_format(Path(f"The run {self.name}"), "tags", description)
        return description

    @property
    def settings(self) -> dict[str, str]:
        """All that makes it another row than a run of the same name."""
        decoding = {key: value for key, value in self.tags.items() if key.startswith("decoding.")}
        origin = {
            "study": self.experiment.partition("/")[0],
            "features": self.tags.get("feature_fingerprint", self.tags["vltint.key"])[:8],
            "superseded": self.tags.get("superseded", "false"),
            "workspace": self.tags.get(WORKSPACE, "unnamed"),
        }
        params = {key: value for key, value in self.run.data.params.items() if key != "seed"}
        return (_DEFAULTS if "variant" in params else {}) | params | decoding | origin

    @property
    def row(self) -> str:
        return self.run.data.params.get("variant") or self.run.data.params["system"]

    @property
    def seed(self) -> str | None:
        return self.run.data.params.get("seed")

    @property
    def protocols(self) -> list[str]:
        return self.description.get("protocols", ["mart", "vltint"])

    def rows(self, split: str) -> Iterator[tuple[str, RowNotes, SplitNotes]]:
        described = json.loads(self.tags[f"{DESCRIPTION}/{split}"])
        for row, notes in described["rows"].items():
            # What the notes of an earlier release lack.
            earlier: dict[str, Any] = {"blocks_ngrams": self.tags.get("decoding.block_ngrams", "0") != "0"}
            earlier |= {"shared_note": GIVEN_NOTE, "reads_features": False} if notes["kind"] == "given" else {}
            yield row, RowNotes(**earlier | notes), SplitNotes(**described["facts"])

    def figures(self, row: str, split: str, protocol: str) -> dict[str, Any]:
        if protocol not in self.protocols:
            raise InputError(f"{self.name} has no scores under '{protocol}'. Give --protocol {self.protocols[0]}.")
        signature = self.tags[f"signature/{split}/{protocol}"]
        metrics = metric_notes(next(self.rows(split))[2].metrics)
        figures = {metric: self.run.data.metrics.get(metric_name(row, split, protocol, metric)) for metric in metrics}
        predicted, videos = map(int, self.tags[f"coverage/{split}"].split("/"))
        return figures | {"predicted": predicted, "videos": videos, "signature": signature}

    def statistics(self, row: str, split: str, protocol: str) -> Resampled | None:
        artifact = f"{statistics_folder(row)}/statistics.{split}.safetensors"
        with tempfile.TemporaryDirectory() as folder:
            try:
                path = self.client.download_artifacts(self.run.info.run_id, artifact, folder)
            except Exception as error:  # noqa: BLE001 - each kind of artifact store raises its own
                logger.warning(
                    "%s: %s cannot be fetched, so its row has no †: %s", self.name, artifact, cause_of(error)
                )
                return None
            return read_statistics(Path(path), protocol)


def find_runs(condition: str, superseded: bool, all_workspaces: bool) -> list[FoundRun]:
    """The runs of every study that meet MLflow's search `condition` and have scores, oldest first."""
    if not (server() or local_store.database().exists()):
        raise InputError(
            f"There is no {local_store.database().absolute()}. Run the study first, or set MLFLOW_TRACKING_URI."
        )
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    try:
        client = connect()
        experiments = {each.experiment_id: each.name for each in every_page(client.search_experiments)}
        runs = list(every_page(partial(client.search_runs, list(experiments), condition)))
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001 - a traceback could show the address's password
        raise InputError(f"MLflow could not search with --filter {condition!r}: {cause_of(error)}.") from None
    found = [FoundRun(client, experiments[r.info.experiment_id], r) for r in runs if "vltint.slot" in r.data.tags]
    workspace = workspace_id() if server() and not all_workspaces else None
    ours = [run for run in found if workspace in (None, run.tags.get(WORKSPACE))]
    current = [run for run in ours if superseded or run.tags.get(IN_TABLES) != "false"]
    scored = [run for run in current if DESCRIPTION in run.tags]
    if len(scored) < len(current):
        logger.warning(
            "%d runs are left out, as unfinished or from an earlier release. Run their workflow to bring them in.",
            len(current) - len(scored),
        )
    if not scored:
        hint = " Some were superseded or left their study: add --superseded." if len(current) < len(ours) else ""
        hint += " Some are other workspaces': add --all-workspaces." if len(ours) < len(found) else ""
        raise InputError(f"The search finds no run with scores.{hint}")
    return sorted(scored, key=lambda found: found.run.info.start_time)
