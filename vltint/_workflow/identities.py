"""What a study's features and text vectors are made from, with each of the user's files named by its content."""

from functools import partial
from pathlib import Path
from typing import Any

from vltint._base.files import read_record
from vltint._study.study import Study
from vltint._workflow import digests
from vltint.features.identity import FileHash, feature_identity, text_identity


def aliases_file(study: str) -> Path:
    """Under `files`, it has the hashes of files that stored results know by another name, with that name."""
    return Path("data", study, "aliases.json")


def file_names(study: str) -> FileHash:
    path = aliases_file(study)
    return partial(_name_of, read_record(path, "data")["files"] if path.exists() else {})


def _name_of(aliases: dict[str, str], file: Path) -> str | None:
    return (digest := digests.of_file(file)) and aliases.get(digest, digest[:20])


def features_of(study: Study, dataset: str) -> dict[str, Any]:
    return feature_identity(study.extractors, study.datasets[dataset].features, _weights_names(study))


def text_of(study: Study) -> dict[str, Any]:
    return text_identity(study.extractors, _weights_names(study))


def _weights_names(study: Study) -> FileHash:
    """Reads the aliases only if there are local weights."""
    return lambda file: file_names(study.name)(file)
