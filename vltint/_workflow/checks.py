"""Faults in the user's files that must stop a run before it deletes or trains anything."""

import logging
import os
import sys
from itertools import product
from pathlib import Path

from vltint._base.errors import InputError
from vltint._base.files import read_record
from vltint._base.layout import MODEL_CARD, MODEL_MODULES, DataPaths
from vltint._base.records import record_of
from vltint._workflow import identities, locations
from vltint._workflow.code.modules import users_module
from vltint._workflow.code.param import code_param
from vltint._workflow.params import contents
from vltint.config.definitions import place_in_study
from vltint.config.streams import KEYED_SUFFIXES
from vltint.config.study import Study
from vltint.data.download import verify
from vltint.data.predictions import read_predictions
from vltint.features.presets import extractors_class_name
from vltint.models.trust import modules_of, require_trust

logger = logging.getLogger(__name__)


def check_paths(study: Study) -> None:
    absent = {}
    for source in locations.own_sources(study):
        if not source.is_present:
            if source.path.exists() or contents(source) is None:
                kind = "folder" if source.suffixes else "file"
                holds_many = source.suffixes and source.path.suffix.lower() in KEYED_SUFFIXES
                hint = " One file of many videos' features goes under 'streams'." if holds_many else ""
                raise InputError(f"There is no {kind} at {source.path.absolute()}. Correct {source.setting}.{hint}")
            absent[source.path] = source.stand_in
    for path, copy in absent.items():
        if copy:
            logger.warning("%s is not on this machine. Its copy from the last run, %s, stands in.", path, copy)
        else:
            logger.warning("%s is not on this machine. Results that were made from it are taken as they are.", path)
    identities.text_of(study)
    _require_module("extractors.name", "extract", extractors_class_name(study.extractors))
    for name in study.datasets:
        identities.features_of(study, name)
        _check_raw_files(study, name)
    check_starts(study)
    for name, variant in study.variants.items():
        for setting, class_name in variant.classes.items():
            _require_module(f"variant {study.sweep_of(name)}, {setting}", "train", class_name)


def check_starts(study: Study) -> None:
    """Before anything imports the modules that a saved model from elsewhere names."""
    for (name, variant), seed in product(study.variants.items(), study.seeds):
        if variant.start and not _is_trained_here(study, variant.start.folder(seed)):
            _check_start(name, variant.start.folder(seed), variant.start.trust_code)


def _check_start(variant: str, folder: Path, trust_code: bool) -> None:
    if not (folder / MODEL_CARD).is_file():
        raise InputError(f"variant {variant}, start: there is no saved model at {folder.absolute()}.")
    modules = modules_of(read_record(folder / MODEL_CARD, "model").get("settings", {}))
    if not trust_code:
        require_trust(folder, modules, f"set 'trust_code: true' under the 'start' of variant {variant}")
    elif not all(map(_is_at_hand, modules)):  # then the model's copy stands in, here and in the jobs
        sys.path.append(copy := str((folder / MODEL_MODULES).absolute()))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), copy]))


def _is_at_hand(module: str) -> bool:
    try:
        users_module(module)
    except InputError:
        return False
    return True


def _is_trained_here(study: Study, folder: Path) -> bool:
    places = set(product(study.datasets, study.trainings, (f"seed{seed}" for seed in study.seeds)))
    return place_in_study(folder, study.name) in places


def _require_module(setting: str, step: str, class_name: str) -> None:
    try:
        code_param(step, class_name)
    except InputError as error:
        raise InputError(f"{setting}: {error}") from error


def _check_raw_files(study: Study, name: str) -> None:
    """Snakemake deletes an output before it makes it, and these may have been put there by hand."""
    dataset, raw = study.datasets[name], DataPaths(study.name, name).raw
    for file, download in locations.annotation_downloads(dataset).items():
        if (raw / file).is_file() and not record_of(raw / file):
            verify(download, raw / file)
    videos = raw / "videos"
    is_unpacked = study.parts and locations.fetches_videos(dataset)
    if is_unpacked and videos.is_dir() and not record_of(videos):
        raise InputError(
            f"No finished download or unpacking made {videos.absolute()}. "
            f"To use it as it is, set datasets.{name}.videos to it. Otherwise delete it."
        )


def check_systems(study: Study) -> None:
    for source in locations.system_files(study).values():
        if source.is_present and contents(source) not in record_of(source.witness).get("params", ()):
            read_predictions(source.path)
