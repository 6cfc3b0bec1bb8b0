"""Faults in the user's files that must stop a run before it deletes or trains anything."""

import logging
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError
from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ModelPaths
from vltint._base.records import record_of
from vltint._study.definitions import place_in_study
from vltint._study.study import Study
from vltint._workflow import identities, locations
from vltint._workflow.code.modules import users_module
from vltint._workflow.code.param import code_param
from vltint._workflow.locations import Source
from vltint._workflow.params import contents
from vltint._workflow.steps import is_our_rule
from vltint.config.streams import KEYED_SUFFIXES
from vltint.data.download import verify
from vltint.data.predictions import read_predictions
from vltint.features.class_names import extractors_class_name
from vltint.models.trust import modules_of, require_trust
from vltint.reporting.results import Scored

logger = logging.getLogger(__name__)


def given_files(study: Study, rules: Iterable[Any]) -> dict[Scored, Source]:
    """The systems' files, but for those that one of the user's rules makes."""
    users = [rule for rule in rules if not is_our_rule(rule)]
    files = locations.system_files(study).items()
    return {scored: source for scored, source in files if not any(rule.is_producer(str(source.path)) for rule in users)}


def check_paths(study: Study, given: Iterable[Source]) -> None:
    absent = {}
    for source in (*locations.data_sources(study), *given):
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
        if study.transcribes(name):
            identities.speech_of(study)
        _check_raw_files(study, name)
    for row in identities.language_folders(study):
        identities.language_model_of(study, row)
    check_starts(study)
    for name, variant in study.variants.items():
        for setting, class_name in variant.classes.items():
            _require_module(f"variant {study.sweep_of(name)}, {setting}", "train", class_name)
    for name, metric in study.metrics.items():
        _require_module(f"metrics.{name}", "score", metric.metric)


def check_starts(study: Study) -> None:
    """Before anything imports the modules that a saved model from elsewhere names."""
    for name, seed in study.training_runs:
        if (start := study.variants[name].start) and not _is_trained_here(study, start.folder(seed)):
            _check_start(name, start.folder(seed), start.trust_code)


def _check_start(variant: str, folder: Path, trust_code: bool) -> None:
    if not ModelPaths(folder).card.is_file():
        raise InputError(f"variant {variant}, start: there is no saved model at {folder.absolute()}.")
    modules = modules_of(read_record(ModelPaths(folder).card, "model").get("settings", {}))
    if not trust_code:
        require_trust(folder, modules, f"set 'trust_code: true' under the 'start' of variant {variant}")
    elif not all(map(_is_at_hand, modules)):  # then the model's copy stands in, here and in the jobs
        sys.path.append(copy := str(ModelPaths(folder).modules.absolute()))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), copy]))


def _is_at_hand(module: str) -> bool:
    try:
        users_module(module)
    except InputError:
        return False
    return True


def _is_trained_here(study: Study, folder: Path) -> bool:
    places = {(dataset, name, f"seed{seed}") for dataset in study.datasets for name, seed in study.training_runs}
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
    is_unpacked = study.lists_videos(name) and locations.fetches_videos(dataset)
    if is_unpacked and videos.is_dir() and not record_of(videos):
        raise InputError(
            f"No finished download or unpacking made {videos.absolute()}. "
            f"To use it as it is, set datasets.{name}.videos to it. Otherwise delete it."
        )


def check_predictions(study: Study, given: Mapping[Scored, Source]) -> None:
    for scored, source in given.items():
        if source.is_present and contents(source) not in record_of(scored.predictions).get("params", ()):
            read_predictions(source.path, **study.rows[scored.row].options)
