"""Copies of the user's annotations and predictions, kept with the results that were made from them."""

import shutil

from vltint._files import write_bytes
from vltint._workflow.locations import Source
from vltint.data.folders import list_files


def keep_copy(source: Source) -> None:
    if source.copy is None or not source.is_present:
        return
    if source.suffixes:
        shutil.rmtree(source.copy, ignore_errors=True)
    for name in list_files(source.path, source.suffixes) if source.suffixes else [""]:
        write_bytes(source.copy / name, (source.path / name).read_bytes())
