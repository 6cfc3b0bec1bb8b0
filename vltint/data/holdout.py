"""Cutting a validation split from the training split."""

from collections.abc import Collection, Sequence
from typing import Any

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint.data.annotations import Annotations
from vltint.data.fields import match_ids


def split_off(
    files: Sequence[Annotations], share: float, barred: Collection[str], setting: str
) -> tuple[list[Annotations], list[Annotations]]:
    """Each file without the held-out videos, and with those alone.

    They are the first by the hash of their ids, so the order of a file does not count, and new videos move few others.
    None is among the `barred`.
    """
    captioned = [name for name, video in files[0].videos.items() if any(event.sentence for event in video.events)]
    if (count := round(share * len(captioned))) < 2:
        raise InputError(f"{setting} is {share:g} of {len(captioned)} videos, and CIDEr needs two or more. Raise it.")
    chosen = sorted(set(captioned) - set(barred), key=fingerprints.of_value)[:count]
    held = [set(match_ids(chosen, {*file.videos, *file.paragraphs}).values()) for file in files]
    return (
        [_only(file, {*file.videos, *file.paragraphs} - names) for file, names in zip(files, held, strict=True)],
        [_only(file, names) for file, names in zip(files, held, strict=True)],
    )


def _only(file: Annotations, names: set[str]) -> Annotations:
    def of(values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name in names}

    return Annotations(of(file.videos), of(file.paragraphs), of(file.alternatives))
