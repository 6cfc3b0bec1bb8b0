"""The workspace's own mlflow.db: made whole or not at all, and tied to no path.

MLflow has no call that changes an artifact address, and takes seconds to import, so this speaks to SQLite itself.
"""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from vltint._layout import STATE

logger = logging.getLogger(__name__)

LOCAL_STORE, LOCAL_ARTIFACTS = Path("mlflow.db"), Path("mlruns")
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def _opened(mode: str) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(f"file:{LOCAL_STORE}?mode={mode}", timeout=60, uri=True)) as database, database:
        yield database


def prepare(create: Callable[[str], object]) -> None:
    """`create` makes MLflow's tables at an address. The caller holds the lock."""
    if not _is_sound():
        new = STATE / "new-mlflow.db"
        for file in (*STATE.glob(f"{new.name}*"), *Path().glob(f"{LOCAL_STORE}-*")):  # with SQLite's journals
            file.unlink()
        create(f"sqlite:///{new}")
        new.replace(LOCAL_STORE)
    _point_artifacts_here()


def follow_workspace() -> None:
    """For a run that may have no job. If the database is absent or damaged, the job that mends it gives the reason."""
    with suppress(sqlite3.DatabaseError):
        _point_artifacts_here()


def _is_sound() -> bool:
    if not LOCAL_STORE.exists():
        return False
    try:
        with _opened("rw") as database:
            # MLflow adds its first experiment after the last table, so a database without one holds nothing.
            has_table = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiments'").fetchone()
            return bool(has_table and database.execute("SELECT 1 FROM experiments").fetchone())
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in _DAMAGED:
            raise
        aside = LOCAL_STORE.rename(f"{LOCAL_STORE}.damaged.{int(time.time())}")
        logger.warning("%s is damaged (%s). It is now %s, and is rebuilt from the results.", LOCAL_STORE, error, aside)
        return False


def _point_artifacts_here() -> None:
    """MLflow stores their whole path, which after a copy or a move is another workspace's."""
    here = LOCAL_ARTIFACTS.absolute().as_uri()
    with _opened("rw") as database:
        for experiment, there in database.execute(
            "SELECT experiment_id, artifact_location FROM experiments"
        ).fetchall():
            if there != here and there.startswith("file:") and there.endswith(f"/{LOCAL_ARTIFACTS}"):
                database.execute(
                    "UPDATE runs SET artifact_uri = ? || substr(artifact_uri, ?) WHERE experiment_id = ?",
                    (here, len(there) + 1, experiment),
                )
                database.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", (here, experiment)
                )


def holds(runs: Iterable[str], artifacts: Iterable[str]) -> bool:
    """Whether nobody has deleted any of these. It writes nothing, so a dry run may ask."""
    query = (
        "SELECT run_uuid FROM runs JOIN experiments USING (experiment_id) "
        "WHERE runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'"
    )
    try:
        with _opened("ro") as database:
            active = {run for (run,) in database.execute(query)}
    except sqlite3.DatabaseError:  # the job that mends it gives the reason
        return False
    return active.issuperset(runs) and all((LOCAL_ARTIFACTS / file).is_file() for file in artifacts)
