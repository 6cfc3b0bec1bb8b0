"""Where the MLflow runs are: on the server in MLFLOW_TRACKING_URI, or else in the workspace's own database."""

import logging
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._base.files import write_text
from vltint._base.layout import STATE, home
from vltint._base.secrets import without_secrets
from vltint.reporting import local_store

logger = logging.getLogger(__name__)

_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # its default waits minutes for a server that is down
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


def server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def _address() -> str:
    # Relative, because a path with ? or % in it would not survive in a URI.
    return server() or f"sqlite:///{local_store.database()}"


def cause_of(error: Exception) -> str:
    """MLflow's message on one line, without the password that its address may hold."""
    return without_secrets(" ".join(str(error).split()), _address())[:300].rstrip(".")


def workspace_id() -> str:
    """Tells this workspace's runs from others' on a server. A copy or a clone has another."""
    path = home() / STATE / "id"
    with creating():
        if not path.exists():
            write_text(path, uuid.uuid4().hex)
    return fingerprints.of_value([path.read_text(), str(path.resolve())])[:8]


@contextmanager
def creating() -> Iterator[None]:
    """Parallel jobs crash if they create the database, or an experiment, together."""
    with FileLock(home() / STATE / "mlflow.lock"):
        yield


def open_ui(port: int) -> None:
    """Replaces this process by MLflow's, serving the local store to this machine only."""
    connect()
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    options = ["--backend-store-uri", _address(), "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "ui", *options])


def connect() -> Any:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient  # takes seconds, and must see the environment above
    from mlflow.exceptions import MlflowException

    logging.getLogger("mlflow.store").setLevel(logging.WARNING)
    for handler in logging.getLogger("mlflow").handlers:
        handler.addFilter(_hide_secrets)
    with creating():
        if server():
            return MlflowClient(_address())
        local_store.prepare(MlflowClient)
        try:
            return MlflowClient(_address())
        except MlflowException as error:
            if "out-of-date database schema" not in error.message:
                raise
        _migrate()
        return MlflowClient(_address())


def _hide_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_secrets(record.getMessage(), _address()), None
    return True


def _migrate() -> None:
    """Runs MLflow's own migration on a copy, so that a failure or a kill leaves the database as it was."""
    database = local_store.database()
    backup = database.with_name(f"{database.name}.backup.{int(time.time())}")
    with tempfile.TemporaryDirectory(dir=home() / STATE) as folder:
        local_store.copy(database, copy := Path(os.path.relpath(folder), database.name))
        command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", f"sqlite:///{copy}"]
        if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            raise InputError(
                f"{database} has the tables of another version of MLflow, which this one cannot migrate "
                f"({done.stderr.strip().splitlines()[-1][:200]}). Install that version, or move the file away: "
                "the next run rebuilds the current runs from the results."
            )
        local_store.copy(database, backup)
        local_store.copy(copy, database)
    logger.warning("%s was migrated for this version of MLflow. The earlier one is %s.", database, backup)


def every_page(search: Callable[..., Any]) -> Iterator[Any]:
    token = None
    while True:
        page = search(page_token=token)
        yield from page
        if not (token := page.token):
            return
