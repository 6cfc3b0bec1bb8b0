"""What earlier releases put among DVC's outputs, where `dvc push` shared it: the user's whole files, and frames."""

import base64
import hashlib
import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._base.files import FORMATS, json_bytes, link, read_record, write_bytes
from vltint._base.layout import STATE, DataPaths, ResultPaths
from vltint._base.records import record_of
from vltint._base.userfiles import TIMED_SUFFIXES
from vltint._study.study import Study
from vltint._upgrade.step import Step, change_record
from vltint._workflow import kept, locations
from vltint._workflow.copies import keep_annotations, keep_predictions
from vltint._workflow.locations import Source
from vltint.config.data import TRAIN
from vltint.data.annotations import read_annotations
from vltint.data.predictions import load_predictions

logger = logging.getLogger(__name__)

_READ = ".read.json"


def trim_copies(study: Study) -> Iterator[Step]:
    folders = [
        *Path("data", study.name).glob("*/sources"),
        *ResultPaths(study.name).evaluations.glob("*/*/given/sources"),
    ]
    whole = [path for folder in folders for path in folder.glob("*/*") if not path.name.endswith(_READ)]
    sources = {source: splits for source, splits in _copied(study) if source.copy and not source.copy.exists()}

    def trim() -> None:
        for source, splits in sources.items():
            _copy_what_was_read(study, source, splits)
        for path in whole:
            for file in path.rglob("*") if path.is_dir() else [path]:
                if file.is_file():
                    link(file, STATE / "whole-copies" / file)
                    kept.forget(file)
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    if whole or sources:
        moved = f" The whole copies move to {STATE / 'whole-copies'}, which DVC does not share." if whole else ""
        yield Step(f"Copy only what is read from your annotations and predictions.{moved}", trim)


def _copied(study: Study) -> Iterator[tuple[Source, list[str]]]:
    """Each file that has a copy, with the splits that it is read as. A system's has none."""
    for name, dataset in study.datasets.items():
        paths = DataPaths(study.name, name)
        files = {s: [locations.annotation_file(paths, dataset, f) for f in each] for s, each in dataset.splits.items()}
        for source in locations.users_annotations(study, name):
            yield source, [split for split in files if source.path in files[split]]
        yield from ((source, [TRAIN]) for source in locations.scene_word_captions(study, name))
    yield from ((source, []) for source in locations.system_files(study).values())


def _copy_what_was_read(study: Study, source: Source, splits: list[str]) -> None:
    assert source.copy is not None
    if not source.path.exists():
        whole = source.copy.with_name(source.copy.name.removesuffix(_READ))
        for name, dataset in study.datasets.items():  # scene words had no folder of their own
            if source.setting == f"datasets.{name}.scene_word_captions":
                whole = DataPaths(study.name, name).copy_of(str(dataset.scene_word_captions)).with_name(whole.name)
        source = replace(source, path=whole, suffixes=TIMED_SUFFIXES if whole.is_dir() else ())
    try:
        if source.is_present and splits:
            keep_annotations(source, {split: read_annotations(source.path, split) for split in splits})
        elif source.is_present:
            keep_predictions(source, load_predictions(source.path))
    except InputError as error:
        logger.warning("%s So it has no copy.", error)


def move_frames(study: Study) -> Iterator[Step]:
    for path in sorted(Path("data", study.name).glob("*/frames.json")):
        if b'"jpeg"' in path.read_bytes():
            folder = ResultPaths(study.name).frames / path.parent.name
            yield Step(f"Move the report's frames to {folder}, which DVC does not share.", partial(_move, study, path))


def _move(study: Study, path: Path) -> None:
    from vltint._workflow.steps.pick_frames import store_picture  # slow to import

    results, content = ResultPaths(study.name), read_record(path, "data")
    for moment in (each for video in content["videos"] for each in video["moments"] if "jpeg" in each):
        moment["picture"] = store_picture(results.frames / path.parent.name, base64.b64decode(moment.pop("jpeg")))
    new = json_bytes({"format": FORMATS["data"], **content})
    before, after = fingerprints.sha256(path), hashlib.sha256(new).hexdigest()
    # The records come first: while the file has its frames, this step is found again.
    if record_of(path).get("outputs") == {path.as_posix(): before}:
        change_record(path, outputs={path.as_posix(): after})
    read = record_of(attention := results.attention(path.parent.name)).get("input_checksums", {})
    if read.get(path.as_posix()) == f"sha256:{before}":
        change_record(attention, input_checksums=read | {path.as_posix(): f"sha256:{after}"})
    kept.forget(results.report)
    results.report.unlink(missing_ok=True)  # which holds them too
    write_bytes(path, new)
