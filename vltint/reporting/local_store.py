"""The workspace's own mlflow.db: made whole or not at all, and tied to no path.

MLflow has no call that tests or copies a database, or changes an artifact address, so those speak to SQLite itself.
"""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from vltint._base import fingerprints
from vltint._base.files import write_text
from vltint._base.layout import STATE, home

logger = logging.getLogger(__name__)

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def database() -> Path:
    return home() / "mlflow.db"


def artifacts() -> Path:
    return home().resolve() / "mlruns"


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(f"file:{database()}?mode=rw", timeout=60, uri=True)) as connection, connection:
        yield connection


def prepare(create: Callable[[str], object]) -> None:
    """`create` makes MLflow's tables at an address. The caller holds the lock."""
    if not _is_sound():
        new = home() / STATE / "new-mlflow.db"
        for file in (*new.parent.glob(f"{new.name}*"), *home().glob(f"{database().name}-*")):  # with SQLite's journals
            file.unlink()
        create(f"sqlite:///{new}")
        new.replace(database())
    _point_artifacts_here()


def copy(source: Path, target: Path) -> None:
    """In one transaction, which a connection that is open on either file may outlast."""
    with closing(sqlite3.connect(source)) as read, closing(sqlite3.connect(target, timeout=60)) as written:
        read.backup(written)


def follow_workspace(state: Path) -> None:
    """For a run that may have no job. If the database is absent or damaged, the job that mends it gives the reason."""
    was_as_seen = is_as_seen(state, ())
    with suppress(sqlite3.DatabaseError):
        _point_artifacts_here()
    if was_as_seen and not is_as_seen(state, ()):
        note_as_seen(state)


def note_as_seen(state: Path) -> None:
    """Beside the file `state`, notes the database's hash. Planning compares that, since MLflow is slow to import."""
    if database().exists():
        write_text(state.with_suffix(".sha256"), fingerprints.sha256(database()))


def is_as_seen(state: Path, files: Iterable[str]) -> bool:
    """Whether nobody has changed the database since, or deleted one of these artifacts."""
    seen = state.with_suffix(".sha256")
    is_same = seen.exists() and database().exists() and seen.read_text() == fingerprints.sha256(database())
    return is_same and all((artifacts() / file).is_file() for file in files)


def _is_sound() -> bool:
    if not database().exists():
        return False
    try:
        with _opened() as connection:
            # MLflow adds its first experiment after the last table, so a database without one holds nothing.
            has_table = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiments'").fetchone()
            return bool(has_table and connection.execute("SELECT 1 FROM experiments").fetchone())
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in _DAMAGED:
            raise
        aside = database().rename(f"{database()}.damaged.{int(time.time())}")
        logger.warning("%s is damaged (%s). It is now %s, and is rebuilt from the results.", database(), error, aside)
        return False


def _point_artifacts_here() -> None:
    """MLflow stores their whole path, which after a copy or a move is another workspace's."""
    here = artifacts().as_uri()
    with _opened() as connection:
        for experiment, there in connection.execute(
            "SELECT experiment_id, artifact_location FROM experiments"
        ).fetchall():
            if there != here and there.startswith("file:") and there.endswith(f"/{artifacts().name}"):
                connection.execute(
                    "UPDATE runs SET artifact_uri = ? || substr(artifact_uri, ?) WHERE experiment_id = ?",
                    (here, len(there) + 1, experiment),
                )
                connection.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", (here, experiment)
                )
