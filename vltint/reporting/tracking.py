"""The MLflow mirror. Result files are the record, and every run can be rebuilt from them."""

import logging
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from vltint._layout import STATE

logger = logging.getLogger(__name__)

LOCAL_STORE, LOCAL_ARTIFACTS = Path("mlflow.db"), Path("mlruns")
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # its default waits minutes for a server that is down
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_METRICS_PER_REQUEST = 900


def server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def _store() -> str:
    # Relative, because a path with ? or % in it would not survive in a URI.
    return server() or f"sqlite:///{LOCAL_STORE}"


def _prepare_environment() -> None:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)


def open_ui(port: int) -> None:
    """Replaces this process by MLflow's, serving the local store to this machine only."""
    _prepare_environment()
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    options = ["--backend-store-uri", _store(), "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "ui", *options])


class Mirror:
    """One experiment. After its first failure it warns, and does nothing more."""

    def __init__(self, study: str, dataset: str) -> None:
        self.experiment_name = f"{study}/{dataset}"
        self.failed = False

    @cached_property
    def _client(self) -> Any:
        _prepare_environment()
        from mlflow import MlflowClient  # takes seconds, and must see the environment above

        logging.getLogger("mlflow.store").setLevel(logging.WARNING)
        with _creating():
            return MlflowClient(_store())

    @cached_property
    def _experiment(self) -> str:
        client = self._client
        with _creating():
            found = client.get_experiment_by_name(self.experiment_name)
            if found is None:
                artifacts = None if server() else LOCAL_ARTIFACTS.absolute().as_uri()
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
                "MLflow could not be updated (%s). Nothing is lost: the next run rebuilds it from the result files.",
                " ".join(str(error).split())[:300],
            )

    def _runs(self, condition: str) -> Iterator[Any]:
        from mlflow.entities import ViewType

        token = None
        while True:
            page = self._client.search_runs([self._experiment], condition, ViewType.ALL, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def run(self, slot: str, key: str, name: str, params: Mapping[str, Any], tags: Mapping[str, Any]) -> "Run":
        """The one active run of a variant and seed. A run of other settings or data goes to MLflow's bin."""
        current = None
        for run in list(self._runs(f"tags.`vltint.slot` = '{slot}'")):
            active = run.info.lifecycle_stage == "active"
            if current is None and run.data.tags.get("vltint.key") == key:
                current = run
                if not active:
                    self._client.restore_run(run.info.run_id)
            elif active:
                self._client.delete_run(run.info.run_id)
        if current is None:
            own = {"vltint.slot": slot, "vltint.key": key}
            current = self._client.create_run(self._experiment, tags=own | dict(_flat(tags)), run_name=name)
        run = Run(self._client, current)
        if not current.data.params:
            run.log_params(params)
        return run

    def mark_tabulated(self, slots: set[str]) -> None:
        """Runs of variants that left the study stay, and say so."""
        for run in list(self._runs("tags.`vltint.slot` != ''")):
            listed = str(run.data.tags["vltint.slot"] in slots).lower()
            if run.info.lifecycle_stage == "active" and run.data.tags.get("in_tables") != listed:
                self._client.set_tag(run.info.run_id, "in_tables", listed)


class Run:
    def __init__(self, client: Any, run: Any) -> None:
        self._client, self._id = client, run.info.run_id
        self.published: str | None = run.data.tags.get("vltint.published")

    @cached_property
    def _logged_epochs(self) -> set[int]:
        return {metric.step for metric in self._client.get_metric_history(self._id, "val_CIDEr")}

    def log_params(self, params: Mapping[str, Any]) -> None:
        from mlflow.entities import Param

        self._client.log_batch(self._id, params=[Param(*pair) for pair in _flat(params)])

    def log_history(self, history: Sequence[Mapping[str, float]]) -> None:
        new = {int(row["epoch"]): row for row in history if int(row["epoch"]) not in self._logged_epochs}
        self._log_metrics([(k, v, epoch) for epoch, row in new.items() for k, v in row.items() if k != "epoch"])
        self._logged_epochs.update(new)

    def publish(
        self, version: str, scores: Mapping[str, float], tags: Mapping[str, Any], files: Sequence[Path]
    ) -> None:
        self._log_metrics([(name.replace("@", ""), value, 0) for name, value in scores.items()])  # MLflow bars @
        for file in files:
            self._client.log_artifact(self._id, str(file))
        for name, value in _flat(tags):
            self._client.set_tag(self._id, name, value)
        self._client.set_terminated(self._id)
        self._client.set_tag(self._id, "vltint.published", version)

    def _log_metrics(self, points: list[tuple[str, float, int]]) -> None:
        from mlflow.entities import Metric

        metrics = [Metric(name, value, int(time.time() * 1000), step) for name, value, step in points]
        for start in range(0, len(metrics), _METRICS_PER_REQUEST):
            self._client.log_batch(self._id, metrics[start : start + _METRICS_PER_REQUEST])


def training_run(mirror: Mirror, record: Mapping[str, Any]) -> Run:
    """The run of a training, from the record that is also saved as its run.json."""
    name = f"{record['variant']}/seed{record['seed']}"
    params = {"variant": record["variant"], "seed": record["seed"], **record["settings"]}
    tags = {
        "mlflow.source.git.commit": record["git_commit"],
        "git_commit": record["git_commit"],
        "feature_fingerprint": record["feature_fingerprint"],
    }
    return mirror.run(name, record["key"], name, params, tags)


def git_commit() -> str | None:
    if shutil.which("git") is None:
        return None
    describe = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
    return subprocess.run(describe, capture_output=True, text=True, check=False).stdout.strip() or None


@contextmanager
def _creating() -> Iterator[None]:
    """Parallel jobs crash if they create the database, or an experiment, together."""
    with FileLock(STATE / "mlflow.lock"):
        yield


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif value is not None:
            yield f"{prefix}{name}", str(value)
