"""Which commit of a model on the Hugging Face hub is loaded. A study keeps to the one that it first used."""

from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from vltint._base.files import read_record, write_record
from vltint._base.layout import STATE
from vltint.config.networks import REVISIONS

record: Path | None = None  # set by a study's jobs


def recorded(path: Path) -> dict[str, str]:
    return read_record(path, "data")["revisions"] if path.exists() else {}


def commit_of(repository: str, chosen: Mapping[str, str], file: str = "config.json") -> str:
    """The user's `chosen` revision, or else the study's, the preset's or the newest. `file` is any that it holds."""
    if repository in chosen or record is None:
        return _resolved(repository, chosen.get(repository) or REVISIONS.get(repository), file)
    with FileLock(STATE / "revisions.lock"):
        if repository not in (known := recorded(record)):
            known[repository] = _resolved(repository, REVISIONS.get(repository), file)
            write_record(record, "data", {"revisions": dict(sorted(known.items()))})
    return known[repository]


def _resolved(repository: str, revision: str | None, file: str) -> str:
    """The cache names a folder after each commit, so this works offline too."""
    from huggingface_hub import hf_hub_download  # slow to import, and every job imports this module

    return Path(hf_hub_download(repository, file, revision=revision)).parent.name
