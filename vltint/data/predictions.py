"""The field's predictions format: {"results": {id: [{"sentence": ..., "timestamp": [start, end]}]}}."""

import os
from pathlib import Path
from typing import Any

from vltint._errors import InputError
from vltint._files import check_format
from vltint._userfiles import read_json
from vltint.data import fields


def read_predictions(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    """Each video's sentences by start time, or in file order where there are no times. Raises InputError."""
    return predictions_from(read_json(Path(path)), Path(path))


def predictions_from(content: Any, path: Path) -> dict[str, list[str]]:
    """Of what such a file holds."""
    if isinstance(content, dict) and isinstance(content.get("results"), dict):
        if isinstance(content.get("format"), int):
            check_format(path, "results", content)
        content = content["results"]
    if not isinstance(content, dict) or not content:
        raise InputError(f'{path} holds no predictions. Expected {{"results": {{"id": [{{"sentence": ...}}]}}}}.')
    return fields.by_video(content, str(path), _sentences)


def _sentences(value: Any, where: str) -> list[str]:
    if isinstance(value, str):
        return [fields.sentence(value, where, fields.MAX_PARAGRAPH_CHARACTERS)]
    if isinstance(value, dict) and isinstance(value.get("sentences"), list):  # an annotation file
        spans = value.get("timestamps") or [None] * len(value["sentences"])
        if not isinstance(spans, list) or len(spans) != len(value["sentences"]):
            raise InputError(f"{where}: 'timestamps' and 'sentences' differ in length. Give each event both.")
        value = [{"sentence": text, "timestamp": span} for text, span in zip(value["sentences"], spans, strict=True)]
    if not isinstance(value, list):
        raise InputError(f"{where}: expected a list of sentences; got {fields.shown(value)}.")
    fields.check_event_count(value, where)
    starts, sentences = [], []
    for number, item in enumerate(value, start=1):
        place = f"{where}, event {number}"
        item = item if isinstance(item, dict) else {"sentence": item}
        if "sentence" not in item:
            raise InputError(f"{place}: 'sentence' is missing. Its keys are {fields.shown(list(item))}.")
        sentences.append(fields.sentence(item["sentence"], place))
        if item.get("timestamp") not in (None, []):
            starts.append(max(min(fields.span(item["timestamp"], place)), 0.0))
    fields.sentence(" ".join(sentences), where, fields.MAX_PARAGRAPH_CHARACTERS)
    if not starts:
        return sentences
    if len(starts) < len(sentences):
        raise InputError(
            f"{where}: only some sentences have a 'timestamp', so their order is unclear. Give all or none."
        )
    return [text for _, text in sorted(zip(starts, sentences, strict=True), key=lambda pair: pair[0])]
