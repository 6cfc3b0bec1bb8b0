"""Second readings that no single record shows, but a whole file does."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from vltint._base.errors import InputError, a_few
from vltint.data import fields
from vltint.data.choice import Choice
from vltint.data.events import TimedText
from vltint.data.field_names import Side, meaning_of, roles_in, words_of
from vltint.data.reader import Reader
from vltint.data.sentences import split_sentences

# Fields that part a file's records into tasks; a video's records into runs; and its untimed records into either.
_TASK = re.compile(r"(\w+_)?(sub_?)?task(_?(name|type))?")
_RUN = re.compile(r"(model|system|method|run|seed|epoch|checkpoint|ckpt|experiment|lang|language)(_?(name|id))?")
_KIND = re.compile(
    r"(\w+_)?(type|kind|mode|category|subset|benchmark|prompt|question|q|query|instruction|sample|rank|beam|temperature)"
    r"(_?id)?"
)


class Item(NamedTuple):
    """A record, or what a file maps a video's id to."""

    video: str
    value: Any
    where: str


def _bare(name: str) -> str:
    return fields.without_extension(re.split(r"[/\\]", name.strip())[-1]).removeprefix("v_")


def is_one_video(first: str, second: str) -> bool:
    """As an id is to its file's path, or to the id of one of its clips."""
    shorter, longer = sorted(map(_bare, (first, second)), key=len)
    return bool(re.search(rf"(?<![^\W_]){re.escape(shorter)}(?![^\W_])", longer))


def refuse_other_ids(items: Sequence[Item], choice: Choice) -> None:
    """A field that names the file's videos too, but pairs them with the texts in another way."""
    videos = {_bare(item.video) for item in items}
    for item in (item for item in items if isinstance(item.value, dict) and "id" not in choice.fields):
        for key, value in item.value.items():
            if isinstance(value, str) and meaning_of(key).role == "id" and value != item.video:
                other = _bare(value)
                if other in videos and not other.isdecimal() and not is_one_video(other, item.video):
                    raise InputError(
                        f"{item.where}: the id could be '{item.video}' or, by {key!r}, '{value}'. {choice.remedy('id')}"
                    )


def refuse_mixtures(videos: Mapping[str, Sequence[Item]], path: Path, side: Side, choice: Choice) -> None:
    """Records of several tasks or runs would be joined into one paragraph."""
    records = [[item.value for item in items if isinstance(item.value, dict)] for items in videos.values()]
    for key in dict.fromkeys(key for each in records for record in each for key in record):
        name, role = words_of(key), meaning_of(key).role
        if not _TASK.fullmatch(name) and (side == "references" or role not in ("other", "unknown")):
            continue
        values = [[v for r in each if isinstance(v := r.get(key), str | int | float) and v != ""] for each in records]
        differs = any(len(set(each)) > 1 for each in values)
        if _TASK.fullmatch(name):
            is_mixed = differs or (side == "predictions" and len({v for each in values for v in each}) > 1)
        else:
            is_mixed = differs and (
                bool(_RUN.fullmatch(name))
                or (_are_untimed(records) and (bool(_KIND.fullmatch(name)) or _cross(values)))
            )
        if is_mixed:
            kinds = list(dict.fromkeys(str(value)[:60] for each in values for value in each))
            raise InputError(
                f"{path}: its records differ in {key!r} ({a_few(kinds, 5)}), so they are not all one system's "
                f"descriptions. {choice.filter_remedy(key, kinds[0] if ' ' not in kinds[0] else 'VALUE')}"
            )


def _are_untimed(records: Sequence[Sequence[dict[str, Any]]]) -> bool:
    return not any(roles_in(list(record)) & {"start", "span"} for each in records for record in each[:1])


def _cross(values: Sequence[Sequence[Any]]) -> bool:
    """Whether every video has each of the same labels once. Numbered ones count its sentences."""
    labels = set(values[0])
    is_named = all(isinstance(label, str) and not re.search(r"\d", label) for label in labels)
    return len(values) > 1 and is_named and all(len(each) == len(labels) and set(each) == labels for each in values)


def refuse_unread_times(reader: Reader, said: Sequence[TimedText], where: str) -> None:
    """After each video. They matter where they would make events of references, or put sentences in another order."""
    unread, reader.unread_times = reader.unread_times, defaultdict(list)
    pairs, reader.unread_pairs = reader.unread_pairs, defaultdict(list)
    is_untimed = not any(each.span for each in said)

    def matters(starts: list[float]) -> bool:
        return starts != sorted(starts) or (reader.side == "references" and len(set(starts)) > 1)

    for keys, values in pairs.items() if is_untimed else ():
        for (start, end), spans in ((keys, values), (keys[::-1], [each[::-1] for each in values])):
            if _could_be_events(spans) and matters([each[0] for each in spans]):
                remedy = reader.choice.remedy_for_edges(start, end)
                raise InputError(f"{where}: {start!r} and {end!r} look like times, but are not read as such. {remedy}")
    for key, starts in unread.items():
        is_named = meaning_of(key).role == "span"
        if is_untimed and (matters(starts) or (is_named and not meaning_of(key).is_sure)):
            remedy = (
                "Give a start and an end, with times in seconds." if is_named else reader.choice.remedy("times", key)
            )
            raise InputError(f"{where}: {key!r} looks like a time, but is not read as one. {remedy}")


def _could_be_events(spans: Sequence[tuple[float, ...]]) -> bool:
    """One ends before another starts, unlike a count of words and one of letters. Shares are no seconds."""
    starts, ends = zip(*spans, strict=True)
    return all(0 <= start < end for start, end in spans) and min(ends) <= max(starts) and max(ends) > 1


def other_text(reader: Reader) -> str:
    """Which fields could hold the prediction, should the one that was read prove to be the truth. Empty for none."""
    names = sorted(key for key, texts in reader.unread_words.items() if len(texts) > 1)
    return f"The prediction could be {a_few(names)}. {reader.choice.remedy('text')}" if names else ""


def refuse_unread_prose(reader: Reader, records: int, path: Path) -> None:
    """A field of an unknown name, with other sentences in most records, may be the prediction beside the truth."""
    for key, texts in reader.unread_prose.items():
        if 2 * len(set(texts)) > records:
            raise InputError(
                f"{path}: the text could also be {key!r}, which holds sentences too. {reader.choice.remedy('text')}"
            )


def refuse_repeats(items: Sequence[Item], videos: Mapping[str, Sequence[Sequence[TimedText]]], path: Path) -> None:
    """A record that was written twice, as against a sentence that a model said twice."""
    blocks = Counter(name for name, _ in groupby(item.video for item in items))
    is_one_each = 2 * sum(len(said) == 1 for said in videos.values()) > len(videos)
    is_doubled = len(videos) > 1 and all(said[: len(said) // 2] == said[len(said) // 2 :] for said in videos.values())
    paragraphs = {name: sum(map(_is_paragraph, said)) for name, said in videos.items()}
    has_paragraphs = 2 * sum(paragraphs.values()) > len(items)
    for name, said in videos.items():
        twice = [each for each, count in Counter(map(tuple, said)).items() if count > 1]
        is_copy = twice and (is_one_each or is_doubled or blocks[name] > 1 or any(t.span for e in twice for t in e))
        if is_copy or (has_paragraphs and paragraphs[name] > 1):
            what = "a record twice" if twice else "several whole paragraphs"
            raise InputError(
                f"{path}: the video '{name}' has {what}, as when a sampler pads a split or a script is run again. "
                "Keep one. If they are its events, give each its own times."
            )


def _is_paragraph(said: Sequence[TimedText]) -> bool:
    return len(said) > 1 or any(not each.span and len(split_sentences([each.text])) > 1 for each in said)
