"""Puts beside a model what `vltint caption` needs to repeat its scored sentences: the decoding, and the user's code."""

import os
import shutil
from pathlib import Path

from vltint._base.files import write_bytes, write_record
from vltint._base.layout import ModelPaths
from vltint._workflow.code.users import data_files, is_installed, users_modules
from vltint._workflow.job import Task
from vltint.reporting.blocks import best_of


def pack_model(task: Task, dataset: str, variant: str, seed: int) -> None:
    study = task.study
    _copy_modules(study.classes_to_caption(dataset, variant), ModelPaths(task.input.card.parent).modules)
    decoding = study.variants[best_of(study, dataset, study.variants_of(variant))].decoding
    write_record(task.output.decoding, "model", {"settings": decoding.model_dump(exclude_none=True)})


def _copy_modules(classes: list[str], copy: Path) -> None:
    """An installed package, and a data file outside the module's folder, are the reader's to get."""
    shutil.rmtree(copy, ignore_errors=True)
    for module in (module for module in users_modules(classes) if not is_installed(module)):
        write_bytes(copy / module.path.relative_to(module.root), module.source)
        for path in (Path(os.path.normpath(path)) for path in data_files(module).values()):
            if path.is_relative_to(module.root):
                write_bytes(copy / path.relative_to(module.root), path.read_bytes())
