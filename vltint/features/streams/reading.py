"""From a file, or an array in memory, to a checked track."""

from pathlib import Path
from typing import Any

import numpy as np

from vltint._base.errors import InputError, a_few, suggest
from vltint._base.userfiles import TIMED_SUFFIXES, read_json
from vltint.config.streams import TRANSCRIPT, Kind
from vltint.features.shapes import TRANSPOSED
from vltint.features.streams.containers import opened, require_size
from vltint.features.streams.timed_text import read_timed_text, read_transcript, track_of_json, words_of
from vltint.features.streams.track import Track

_MOST_REPEATS = 1000  # of the numbers that a tensor holds, as `expand` makes them
_SHAPES = {"vector": "(rows, {})", "set": "(rows, members, {})"}


def content_of(path: Path, key: str | None = None) -> Any:
    """What one video's file holds."""
    if path.suffix.lower() in TIMED_SUFFIXES:
        return read_timed_text(path)
    if path.suffix.lower() == TRANSCRIPT:
        return read_transcript(path)
    if path.suffix.lower() == ".json":
        return track_of_json(content := read_json(path), path) or content
    with opened(path) as arrays:
        if key is None and len(arrays) != 1:
            raise InputError(f"{path} holds the arrays {a_few(list(arrays), 6)}. Set 'key' to one of them.")
        if key is not None and key not in arrays:
            hint = "It is one bare array: take 'key' out." if "" in arrays else suggest(key, list(arrays)[:20])
            raise InputError(f"{path} has no key '{key}'. {hint}")
        return arrays[next(iter(arrays)) if key is None else key]()


def as_track(content: Any, where: str, stream: str, kind: Kind, width: int | None, rate: float | None) -> Track:
    if isinstance(content, Track):
        if kind != "words":
            raise InputError(f"{where} is text, and the stream '{stream}' holds numbers. Set 'kind: words'.")
        return content.lasting(content.rows / rate) if rate else content
    if hasattr(content, "shape"):
        require_size(content.shape, where)
    if hasattr(content, "untyped_storage") and content.numel() > _MOST_REPEATS * content.untyped_storage().nbytes():
        raise InputError(
            f"{where} declares the shape {tuple(content.shape)}, and holds far fewer numbers. Save it again."
        )
    if hasattr(content, "detach"):
        content = content.detach().cpu().float().numpy()
    is_numeric = isinstance(content, np.ndarray) and content.dtype.kind in "fiub"
    if kind == "words" and not (is_numeric and stream == "words"):  # scene words can be picked by frame embeddings
        track = Track(words=_rows_of_words(content, where))
    else:
        track = _numbers(content, where, "set" if kind == "set" else "vector", width)
    return track.lasting(track.rows / rate) if rate else track


def _rows_of_words(content: Any, where: str) -> list[list[str]]:
    def text(value: Any) -> str:
        if not isinstance(value, str | bytes):
            raise InputError(f"{where} must hold a list of words, or a text, for each row.")
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    rows = content.tolist() if isinstance(content, np.ndarray) else content
    if not isinstance(rows, list | tuple):
        raise InputError(f"{where} must hold a list of words, or a text, for each row.")
    return [
        [word for word in map(text, row) if word] if isinstance(row, list | tuple) else words_of(text(row))
        for row in rows
    ]


def _numbers(content: Any, where: str, kind: str, width: int | None) -> Track:
    expected, axes = _SHAPES[kind].format(width or "width"), 3 if kind == "set" else 2
    try:
        array = np.asarray(content, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{where} does not hold numbers of the shape {expected}. A stream of text needs 'kind: words'."
        ) from error
    shape = array.shape
    while array.ndim > axes and 1 in array.shape:  # as pooling, or a batch of one, leaves them
        array = array.squeeze(array.ndim - 1 - array.shape[::-1].index(1))
    if array.ndim != axes or not (len(array) and array.shape[-1]) or array.shape[-1] != (width or array.shape[-1]):
        hint = " A stream of several vectors a row needs 'kind: set'." if array.ndim == 3 > axes else ""
        hint = f" {TRANSPOSED}" if array.ndim == axes and width in array.shape[:-1] else hint
        raise InputError(f"{where} has shape {shape}; expected {expected}.{hint}")
    if not all(abs(extreme) <= np.finfo(np.float16).max for extreme in (array.min(initial=0), array.max(initial=0))):
        raise InputError(f"{where} holds NaN or values beyond ±65504. Extract it again, or scale it.")
    if kind == "vector":
        return Track({"values": array.astype(np.float16)})
    is_member = array.any(-1)  # zeros are padding
    return Track({"values": array[is_member].astype(np.float16), "counts": is_member.sum(1).astype(np.int32)})
