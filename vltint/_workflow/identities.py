"""What a study's features and text vectors are made from, with each of the user's files named by its content."""

from functools import partial
from pathlib import Path
from typing import Any

from vltint._base.files import read_record
from vltint._study.study import Study
from vltint._workflow import digests
from vltint.config.names import PRETRAINED_LM, SYSTEMS, ZERO_SHOT
from vltint.config.networks import local_folder
from vltint.features.identity import FileHash, feature_identity, folder_hash, speech_identity, text_identity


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


def speech_of(study: Study) -> dict[str, Any]:
    return speech_identity(study.extractors, _weights_names(study))


def language_folders(study: Study) -> dict[str, Path]:
    """The local folder of each row's language model, where it has one."""
    options = {name: v.model.options for name, v in study.variants.items() if v.model.architecture == PRETRAINED_LM}
    options |= {name: each.options for name, each in study.systems.items() if each.system == SYSTEMS[ZERO_SHOT]}
    return {row: folder for row, each in options.items() if (folder := local_folder(each["name"]))}


def language_model_of(study: Study, row: str) -> dict[str, str]:
    """Its content, since a folder's name says nothing of the weights."""
    folder = language_folders(study).get(row)
    return {"network": folder_hash(folder, f"the options.name of {row}", digests.of_file)} if folder else {}


def _weights_names(study: Study) -> FileHash:
    """Reads the aliases only if there are local weights."""
    return lambda file: file_names(study.name)(file)
