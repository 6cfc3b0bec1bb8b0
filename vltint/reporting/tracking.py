"""The MLflow mirror. Result files are the record, and every run can be rebuilt from them."""

import logging
import shutil
import subprocess
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from vltint._base import fingerprints
from vltint._base.layout import dvc_experiment, home
from vltint.config.decoding import DecodingSettings
from vltint.config.sweeps import flat
from vltint.reporting import local_store
from vltint.reporting.mlflow_store import cause_of, connect, creating, every_page, server, workspace_id
from vltint.systems.rows import score_prefix

logger = logging.getLogger(__name__)

_METRICS_PER_REQUEST = 900
SUPERSEDED, IN_TABLES, WORKSPACE = "superseded", "in_tables", "workspace"
DESCRIPTION = "vltint.rows"  # and a split's name: the tags that `vltint table` reads


class Mirror:
    """One experiment. After its first failure it warns, and does nothing more."""

    def __init__(self, study: str, dataset: str) -> None:
        self.experiment_name = f"{study}/{dataset}"
        self.failed = False
        # An experiment in a temporary copy adds its runs, and leaves the workspace's own in the tables.
        self._is_visiting = home() != Path()

    @cached_property
    def _client(self) -> Any:
        return connect()

    @cached_property
    def _experiment(self) -> str:
        client = self._client
        with creating():
            found = client.get_experiment_by_name(self.experiment_name)
            if found is None:
                artifacts = None if server() else local_store.artifacts().as_uri()
                kind = {"mlflow.experimentKind": "custom_model_development"}  # opens the UI on the runs
                return client.create_experiment(self.experiment_name, artifacts, kind)
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        return found.experiment_id

    def attempt(self, action: Callable[[], object]) -> None:
        if self.failed:
            return
        try:
            action()
        except Exception as error:  # noqa: BLE001 - no fault of the mirror may cost a training
            self.failed = True
            logger.warning(
                "MLflow could not be updated (%s). Nothing is lost: the next run tries again, from the result files.",
                cause_of(error),
            )

    def _runs(self, condition: str, is_sought: Callable[[Any], bool] = lambda run: False) -> list[Any]:
        """This workspace's runs. On a server, a run that names no workspace counts if it is the one sought."""
        from mlflow.entities import ViewType

        runs = every_page(partial(self._client.search_runs, [self._experiment], condition, ViewType.ALL))
        if not server():
            return list(runs)
        ours = workspace_id()
        return [r for r in runs if r.data.tags.get(WORKSPACE, ours if is_sought(r) else None) == ours]

    def run(
        self,
        slot: str,
        key: str,
        name: str,
        params: Mapping[str, Any],
        tags: Mapping[str, Any],
        scores: Collection[str] | None = None,
        earlier_tags: Mapping[str, Any] | None = None,
    ) -> "Run":
        """The current run of a variant and seed. Those of other settings or data stay, tagged as superseded.

        So does one with a score that is not among `scores`, since MLflow cannot take a metric back.
        A run that has all of `earlier_tags` counts as one with this `key`.
        """

        def has_key(run: Any) -> bool:
            is_earlier = earlier_tags and dict(flat(earlier_tags)).items() <= run.data.tags.items()
            return run.data.tags.get("vltint.key") == key or bool(is_earlier)

        current, runs = None, self._runs(f"tags.`vltint.slot` = '{slot}'", has_key)
        for run in sorted(runs, key=lambda run: run.data.tags.get(SUPERSEDED) == "true"):
            active = run.info.lifecycle_stage == "active"
            has_others = scores is not None and any("/" in name and name not in scores for name in run.data.metrics)
            if current is None and has_key(run) and not has_others:
                current = run
                if not active:
                    self._client.restore_run(run.info.run_id)
                if server() and WORKSPACE not in run.data.tags:
                    self._client.set_tag(run.info.run_id, WORKSPACE, workspace_id())
                if run.data.tags.get(SUPERSEDED) != "false" and not self._is_visiting:
                    self._client.set_tag(run.info.run_id, SUPERSEDED, "false")
            elif active and run.data.tags.get(SUPERSEDED) != "true" and not self._is_visiting:
                self._client.set_tag(run.info.run_id, SUPERSEDED, "true")
                self._client.set_tag(run.info.run_id, IN_TABLES, "false")
                if run.info.status == "RUNNING":
                    self._client.set_terminated(run.info.run_id, "KILLED")
        if current is None:
            marks = {"vltint.slot": slot, "vltint.key": key, SUPERSEDED: "false"}
            marks |= ({WORKSPACE: workspace_id()} if server() else {}) | (
                {IN_TABLES: "false"} if self._is_visiting else {}
            )
            current = self._client.create_run(self._experiment, tags=marks | dict(flat(tags)), run_name=name)
        run = Run(self._client, current)
        if not current.data.params:
            run.log_params(params)
        return run

    def retire(self) -> None:
        """For a data set that has left the study."""
        found = self._client.get_experiment_by_name(self.experiment_name)
        if found is not None and found.lifecycle_stage == "active":
            self.mark_tabulated(set())

    def mark_tabulated(self, slots: set[str]) -> None:
        """Runs of variants that left the study stay, and say so."""
        for run in () if self._is_visiting else self._runs("tags.`vltint.slot` != ''"):
            listed = str(run.data.tags["vltint.slot"] in slots and run.data.tags.get(SUPERSEDED) != "true").lower()
            if run.info.lifecycle_stage == "active" and run.data.tags.get(IN_TABLES) != listed:
                self._client.set_tag(run.info.run_id, IN_TABLES, listed)


class Run:
    def __init__(self, client: Any, run: Any) -> None:
        self._client, self._id = client, run.info.run_id
        self._tags: dict[str, str] = run.data.tags

    @property
    def id(self) -> str:
        return self._id

    @cached_property
    def _logged_epochs(self) -> set[int]:
        return {metric.step for metric in self._client.get_metric_history(self._id, "val_CIDEr")}

    def log_params(self, params: Mapping[str, Any]) -> None:
        from mlflow.entities import Param

        self._client.log_batch(self._id, params=[Param(*pair) for pair in flat(params)])

    def log_history(self, history: Sequence[Mapping[str, float]]) -> None:
        new = {int(row["epoch"]): row for row in history if int(row["epoch"]) not in self._logged_epochs}
        self._log_metrics([(k, v, epoch) for epoch, row in new.items() for k, v in row.items() if k != "epoch"])
        self._logged_epochs.update(new)

    def publish(self, version: str, scores: Mapping[str, float], tags: Mapping[str, Any]) -> None:
        if self._tags.get("vltint.published") == version:
            return
        self._log_metrics([(name, value, 0) for name, value in scores.items()])
        for name, value in flat(tags):
            self._client.set_tag(self._id, name, value)
        for name in {"sweep", "best_of_sweep"} & self._tags.keys() - tags.keys():
            self._client.delete_tag(self._id, name)
        self._client.set_terminated(self._id)
        self._client.set_tag(self._id, "vltint.published", version)

    def upload(self, version: str, files: Mapping[Path, str | None]) -> None:
        """`files` has each one's folder among the artifacts."""
        held = {each.path for folder in set(files.values()) for each in self._client.list_artifacts(self._id, folder)}
        if self._tags.get("vltint.uploaded") != version or not held.issuperset(artifact_paths(files)):
            for file, folder in files.items():
                self._client.log_artifact(self._id, str(file), folder)
            self._client.set_tag(self._id, "vltint.uploaded", version)

    def _log_metrics(self, points: list[tuple[str, float, int]]) -> None:
        from mlflow.entities import Metric

        metrics = [Metric(name, value, int(time.time() * 1000), step) for name, value, step in points]
        for start in range(0, len(metrics), _METRICS_PER_REQUEST):
            self._client.log_batch(self._id, metrics[start : start + _METRICS_PER_REQUEST])


def artifact_paths(files: Mapping[Path, str | None]) -> list[str]:
    return [f"{folder}/{file.name}" if folder else file.name for file, folder in files.items()]


def training_run(
    mirror: Mirror,
    record: Mapping[str, Any],
    row: str,
    decoding: DecodingSettings,
    scores: Collection[str] | None = None,
) -> Run:
    """The run of a row and seed, from the record that is also saved as its model's run.json."""
    name, changed = f"{row}/seed{record['seed']}", decoding.model_dump(exclude_defaults=True)
    params = {"variant": row, "seed": record["seed"], **record["settings"]}
    tags = {
        "mlflow.source.git.commit": record["git_commit"],
        "git_commit": record["git_commit"],
        "dvc_experiment": dvc_experiment() or record.get("dvc_experiment"),
        "feature_fingerprint": record["feature_fingerprint"],
    }
    # Other decoding gives other scores, which must not overwrite the earlier ones.
    key = fingerprints.of_value([record["key"], changed]) if changed else record["key"]
    # Version 0.1 had the decoding in tags alone, and knew two of its settings.
    of_0_1 = {"vltint.key": record["key"], "decoding": decoding.model_dump(include={"beam", "block_ngrams"}) | changed}
    return mirror.run(name, key, name, params, tags, scores, of_0_1)


def metric_name(row: str, split: str, protocol: str, metric: str) -> str:
    """MLflow bars @."""
    return f"{score_prefix(row)}{split}/{protocol}/{metric.replace('@', '')}"


def statistics_folder(row: str) -> str:
    return f"statistics/{score_prefix(row)}".removesuffix("/")


def git_commit() -> str | None:
    if shutil.which("git") is None:
        return None
    describe = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
    return subprocess.run(describe, capture_output=True, text=True, check=False).stdout.strip() or None
