"""The texts and times in a record. A record is read only if it has exactly one reading."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

from vltint._base.errors import InputError, listed
from vltint.data import fields, markup, times_in_text
from vltint.data.choice import Choice
from vltint.data.events import TimedText
from vltint.data.field_names import Side, meaning_of, roles_in
from vltint.data.sentences import split_sentences

logger = logging.getLogger(__name__)

Span = tuple[float, float]

_MAY_HOLD_MORE = re.compile(r"[\d<\[{*#`:\\\n\u2022\u25c1]|^\s*[->+]|__|seq\b|(?i:assistant)")
_LONGEST_ANSWER = 20 * fields.MAX_PARAGRAPH_CHARACTERS  # with its reasoning
_PROSE_WORDS, _DEEPEST, _MOST_NUMBERS = 3, 8, 12
_YEAR = re.compile(r"\d{4}[-/.]\d|\d[-/.]\d{4}")
_GAP = re.compile(r"[^\W\d]\s+[^\W\d]")  # between two words
_SPAN_MARK = re.compile(r"\s*(?:, |;|-->|\bto\b|[~\u2013\u2014]|(?<=[\dschmn]) ?- ?)\s*|,(?=[^,]*$)|(?<=\d) +(?=\d)")


def read_answer(text: str, where: str, removed: set[str]) -> list[TimedText]:
    """A language model's answer as events, or as texts without times. Markup and times are never left as words."""
    return Reader("predictions", Choice(), removed).said_in(text, where)


def warn_of_removed(removed: set[str], where: object) -> None:
    if removed:
        logger.warning(
            "%s: these were taken out of its texts, and count as no words: %s.", where, "; ".join(sorted(removed))
        )


class _Candidate(NamedTuple):
    key: str
    value: Any


@dataclass
class Reader:
    """Of one file."""

    side: Side
    choice: Choice
    removed: set[str] = field(default_factory=set)
    is_verbatim: bool = False  # as our own files are, whose texts hold nothing but words
    # The values of fields that were passed over though they might be the text or the times, by their names.
    unread_prose: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    unread_times: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    # The same, whatever their names say: any words, and any two numbers that could be a start and an end.
    unread_words: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    unread_pairs: dict[tuple[str, str], list[Span]] = field(default_factory=lambda: defaultdict(list))

    def said_in(self, value: Any, where: str, depth: int = 0) -> list[TimedText]:
        """Of a text, a record, or a list of those."""
        if depth > _DEEPEST:
            raise InputError(f"{where} is nested far too deeply. Is it the right file?")
        if isinstance(value, dict):
            return self._of_record(value, where, depth)
        if not isinstance(value, list):
            return self._of_text(value, where, depth)
        if (event := _as_event(value)) is not None:
            return self._of_record(event, where, depth)
        parts = (self.said_in(item, f"{where}, event {number}", depth + 1) for number, item in enumerate(value, 1))
        return [said for part in parts for said in part]

    def _of_text(self, text: Any, where: str, depth: int) -> list[TimedText]:
        if (
            not self.is_verbatim
            and isinstance(text, str)
            and _MAY_HOLD_MORE.search(text)
            and len(text) <= _LONGEST_ANSWER
        ):
            text = markup.without_reasoning(markup.with_single_gaps(text), self.removed)
            _check_length(text, where)
            if (items := markup.structure_in(text, self.removed)) is not None:
                return self.said_in(items, where, depth + 1)
            text = markup.without_markup(text.replace("\\n", "\n"), self.removed)  # as a text escaped twice has it
            if events := times_in_text.events_in(text, where, self.removed):
                return events
        limit = _LONGEST_ANSWER if self.is_verbatim else fields.MAX_PARAGRAPH_CHARACTERS  # a transcript is longer
        return [TimedText(fields.sentence(text, where, limit))]

    def _of_record(self, record: dict[str, Any], where: str, depth: int) -> list[TimedText]:
        if by_span := _keyed_by_spans(record):
            return self.said_in(by_span, where, depth + 1)
        candidates = self._texts(record, where)
        readings = {key: self._reading(record, key, value, where, depth) for key, value in candidates}
        if self.side == "references" and len(readings) > 1:  # whose events may stand beside a video's description
            timed = {
                key: readings[key] for key, value in candidates if isinstance(value, list) and _is_timed(readings[key])
            }
            readings = timed or readings
        if len(readings) > 1 and len({fields.words_in(t.text for t in said) for said in readings.values()}) > 1:
            names = list(readings)
            likeliest = next((key for key in names if meaning_of(key).side == self.side), "NAME")
            raise InputError(
                f"{where}: the text could be {' or '.join(map(repr, names))}, and one may hold the truth. "
                + self.choice.remedy("text", likeliest)
            )
        return max(readings.values(), key=lambda said: (_is_timed(said), len(said)))

    def _texts(self, record: dict[str, Any], where: str) -> list[_Candidate]:
        if chosen := self.choice.field_in(record, "text"):
            return [_Candidate(*chosen)]
        named, others, unknown = list[_Candidate](), list[_Candidate](), list[_Candidate]()
        for each in map(_Candidate._make, record.items()):
            role, _, side = meaning_of(each.key)
            if role == "text" or (role in ("span", "unknown") and _holds_events(each.value)):
                (named if side in (None, self.side) else others).append(each)
            elif role == "unknown" and _is_prose(each.value):
                unknown.append(each)
            elif role == "other" and isinstance(each.value, dict):
                inner = [key for key in each.value if meaning_of(key)[::2] == ("text", self.side)]
                unknown += [_Candidate(f"{each.key}.{k}", each.value[k]) for k in inner if _is_prose(each.value[k])]
        # A system's empty answer is its answer. The truth must not stand in for it.
        found = [
            each
            for each in named
            for _, is_sure, side in [meaning_of(each.key)]
            if _is_prose(each.value) or (is_sure and _has_text(each.value)) or (side and each.value in ("", None, []))
        ]
        if self.side == "predictions" and found and not any(meaning_of(each.key).side for each in found):
            for key, value in unknown:
                self.unread_prose[key].append(str(value))
        found = found or [each for each in named if _has_text(each.value)] or unknown
        found = found or [each for each in named if meaning_of(each.key).is_sure][:1]
        found = found or [each for each in others if self.side == "references" and _has_text(each.value)]
        if not found:
            raise InputError(
                f"{where}: no field is named 'sentence' or the like. {keys_of(record)} {self.choice.remedy('text')}"
            )
        for key in record.keys() - {each.key for each in found} if self.side == "predictions" else ():
            role, _, side = meaning_of(key)
            if role in ("other", "unknown", "text") and side != "references" and _GAP.search(text := str(record[key])):
                self.unread_words[key].add(text)
        return found

    def _reading(self, record: dict[str, Any], key: str, value: Any, where: str, depth: int) -> list[TimedText]:
        if (
            not self.is_verbatim and isinstance(value, str) and value.lstrip().startswith(("[", "("))
        ):  # a list in a table's cell
            value = value if (items := markup.structure_in(value, self.removed)) is None else items
        is_several = isinstance(value, list)
        parts = [
            self.said_in(item, f"{where}, event {number}" if is_several else where, depth + 1)
            for number, item in enumerate(value if is_several else [value], 1)
        ]
        said = [each for part in parts for each in part]
        if _is_timed(said) or not (times := self._times(record, key, where)):
            if self.side == "references" and key == "sentences" and len(said) > 1 and not _is_timed(said):
                raise InputError(f"{where}: 'sentences' has no 'timestamps'. Give them, or join the sentences.")
            return said
        texts = [" ".join(each.text for each in part) for part in parts]
        if not is_several and len(times) > 1:  # a paragraph, with the spans of its sentences
            texts = split_sentences(texts)
            if len(texts) != len(times):
                return said
        if len(texts) != len(times):
            raise InputError(f"{where}: {len(times)} timestamps but {len(texts)} sentences. Give each event both.")
        return [TimedText(*each) for each in zip(texts, times, strict=True)]

    def _times(self, record: dict[str, Any], text_key: str, where: str) -> list[Span]:
        readings = dict(self._chosen_times(record, where)) or dict(self._named_times(record, text_key, where))
        if len(set(map(tuple, readings.values()))) > 1:
            raise InputError(f"{where}: the times could be {' or '.join(readings)}. {self.choice.remedy('times')}")
        if not readings:
            self._note_unread_times(record, text_key)
        return next(iter(readings.values()), [])

    def _note_unread_times(self, record: dict[str, Any], text_key: str) -> None:
        for key, value in record.items():
            role, _, side = meaning_of(key)
            if side in (None, self.side) and key != text_key and (start := _possible_start(role, value)) is not None:
                self.unread_times[key].append(start)
        unknown = sorted(key for key in record if meaning_of(key).role == "unknown")
        numbers = {key: time for key in unknown if (time := _as_time(record[key])) is not None}
        for first, second in combinations(list(numbers)[:_MOST_NUMBERS], 2):
            self.unread_pairs[first, second].append((numbers[first], numbers[second]))

    def _chosen_times(self, record: dict[str, Any], where: str) -> Iterator[tuple[str, list[Span]]]:
        start, end = self.choice.field_in(record, "start"), self.choice.field_in(record, "end")
        if chosen := self.choice.field_in(record, "times"):
            yield chosen[0], _spans(chosen[1], where)
        elif start and end:
            yield start[0], _paired(start[1], end[1], where)
        elif start or end:
            raise InputError(f"{where}: choose a field for the start and one for the end, or neither.")

    def _named_times(self, record: dict[str, Any], text_key: str, where: str) -> Iterator[tuple[str, list[Span]]]:
        by_role: dict[str, list[str]] = {"span": [], "start": [], "end": []}
        for key, value in record.items():
            role, is_sure, side = meaning_of(key)
            if role == "unknown" and isinstance(value, dict) and roles_in(list(value)) == {"start", "end"}:
                role = "span"
            if (
                role in by_role
                and is_sure
                and side in (None, self.side)
                and value not in (None, "", [])
                and key != text_key
            ):
                by_role[role].append(key)
        for key in by_role["span"]:
            if _is_span_like(record[key]):
                yield repr(key), _spans(record[key], where)
        for start, end in ((start, end) for start in by_role["start"] for end in by_role["end"]):
            yield f"{start!r} to {end!r}", _paired(record[start], record[end], where)
        for key in () if by_role["start"] and by_role["end"] else (*by_role["start"], *by_role["end"]):
            if _as_time(record[key]) is not None:
                raise InputError(f"{where}: '{key}' needs both a start and an end. {keys_of(record)}")


def keys_of(record: Mapping[str, Any]) -> str:
    """A sentence that lists them, with those of the fields that have fields."""
    names = [
        name
        for key, value in record.items()
        for name in ([f"{key}.{inner}" for inner in value] if isinstance(value, dict) and value else [key])
    ]
    return f"Its fields are {listed([repr(name[:60]) for name in names[:80]] or ['none'])}."


def _check_length(text: str, where: str) -> None:
    if len(text) > 2 * fields.MAX_PARAGRAPH_CHARACTERS:  # which leaves room for markup
        fields.sentence(text, where, fields.MAX_PARAGRAPH_CHARACTERS)


def _is_timed(said: Sequence[TimedText]) -> bool:
    return any(each.span for each in said)


def _texts_in(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth < _DEEPEST and isinstance(value, list | dict):
        named = value if isinstance(value, list) else [v for k, v in value.items() if meaning_of(k).role != "other"]
        yield from (text for item in named for text in _texts_in(item, depth + 1))


def _has_text(value: Any) -> bool:
    return any(text.strip() for text in _texts_in(value))


def _is_prose(value: Any) -> bool:
    return any(len(_GAP.findall(text[:500])) >= _PROSE_WORDS - 1 for text in _texts_in(value))


def _holds_events(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and any(meaning_of(key)[:2] == ("text", True) for key in first)


def _as_time(value: Any) -> float | None:
    try:
        return fields.seconds(value, "")
    except InputError:
        return None


def _as_event(items: list[Any]) -> dict[str, Any] | None:
    """Of [start, end, text] or [[start, end], text]."""
    times = items[0] if len(items) == 2 and isinstance(items[0], list) else items[:-1]
    if len(times) == 2 and isinstance(items[-1], str) and all(isinstance(each, int | float) for each in times):
        return {"timestamp": times, "sentence": items[-1]}
    return None


def _keyed_by_spans(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The events of {"0-4": "a girl runs"}."""
    is_keyed = all(key[:1].isdigit() and _is_span_like(key) for key in record)
    return [{"timestamp": key, "sentence": text} for key, text in record.items()] if is_keyed else []


def _split(text: str) -> list[str]:
    return _SPAN_MARK.split(
        re.sub(r"(?i)^from ", "", text.strip(" []()<>")).replace("'", "").replace('"', ""), maxsplit=1
    )


def _is_span_like(value: Any) -> bool:
    """A single time is not, and neither is the date on which a record was written."""
    if isinstance(value, str):
        return value.lstrip().startswith(("[", "(")) or (
            len(ends := _split(value)) == 2 and None not in map(_as_time, ends)
        )
    return isinstance(value, list | dict) and not _holds_events(value)


def _spans(value: Any, where: str) -> list[Span]:
    if isinstance(value, str) and re.match(r"\s*\[\s*[\[(]", value):  # a list of them, in a table's cell
        value = re.findall(r"[\[(][^][()]*[\])]", value)
    if isinstance(value, dict):
        by_role = {meaning_of(key).role: each for key, each in value.items()}
        return [fields.span([by_role.get("start"), by_role.get("end")], where)]
    if isinstance(value, list) and all(_is_span_like(each) for each in value):
        return [_one_span(each, f"{where}, event {number}") for number, each in enumerate(value, 1)]
    return [fields.span(_split(value) if isinstance(value, str) else value, where)]


def _one_span(value: Any, where: str) -> Span:
    return fields.span(value, where) if isinstance(value, list) else next(iter(_spans(value, where)), (0.0, 0.0))


def _paired(starts: Any, ends: Any, where: str) -> list[Span]:
    if isinstance(starts, list) and isinstance(ends, list) and len(starts) == len(ends):
        return [fields.span(list(pair), where) for pair in zip(starts, ends, strict=True)]
    return [fields.span([starts, ends], where)]


def _possible_start(role: str, value: Any) -> float | None:
    """Of a field that is not read as the times, but looks like them by its name or its shape."""
    if (role not in ("span", "unknown") and not (role == "id" and isinstance(value, list))) or isinstance(value, dict):
        return None
    ends = (
        value if isinstance(value, list) else _split(value) if isinstance(value, str) and len(value) < 40 else [value]
    )
    times = [time for each in ends[:3] if (time := _as_time(each)) is not None]
    if role == "span" and times:
        return times[0]
    if role == "span" and not _YEAR.search(str(value)) and (digits := re.findall(r"\d{1,9}", str(value))[:3]):
        return sum(int(each) / 1000**place for place, each in enumerate(digits))  # in an unknown form: for its order
    return times[0] if len(times) == len(ends) == 2 and times[0] <= times[1] else None
