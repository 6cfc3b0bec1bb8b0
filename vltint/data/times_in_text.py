"""The events of a text that states their times, such as 'From 00:00 to 00:04, a girl runs.'"""

import re
from itertools import pairwise

from vltint.data import fields
from vltint.data.events import TimedText

_UNIT = r"(?:[ \t]*(?:seconds?|secs?|s)\b)"
# Minutes count only with their seconds, since '50m' may be a length.
_IN_UNITS = r"(?:\d{1,2} ?h ?)?\d{1,3} ?m(?:in)? ?\d\d?(?:\.\d+)? ?s(?:ec)?\b"
_CLOCK = rf"\d{{1,3}}(?::\d\d){{1,2}}(?:[.,]\d+)?|{_IN_UNITS}"
_TIME = rf"(?:frames? )?<?({_CLOCK}|\d{{1,6}}(?:\.\d+)?){_UNIT}?>?{_UNIT}?"
_BETWEEN = (
    r"-{1,2}>?|[\u2013\u2014~\u2192]|to\b|until\b|(?<=>)(?=<)"
    r"|(?(lead)(?:and\b|,? *end(?:[ _]time)?:)|(?!))|(?(open),|(?!))"  # which count after "between", or in brackets
)
_SPAN = re.compile(
    r"(?P<open>[<(\[][ \t]*)?(?P<lead>\b(?:from|between|time(?:stamp)?s?:|start(?:[ _]time)?:)[ \t]*)?(?<![\w.:])"
    rf"{_TIME}[ \t]*(?:{_BETWEEN})[ \t]*{_TIME}(?!:\d|\w)(?(open)[ \t]*[>)\]]?{_UNIT}?)",
    re.IGNORECASE,
)
_MOMENT = re.compile(
    r"(?im)(?:^|(?<=[.!?] ))[ \t]*(?:at )?[<(\[]?"
    rf"({_CLOCK}|\d+(?:\.\d+)? ?(?:s|seconds?)\b)[>)\]]?[-,:\u2013 ]+"
)
_LABEL = r"(?:(?:event|scene|step|segment|clip|part)[ \t]*\d+[.:)]?|\d+[.)]|during|at|in)?"
_OPENING = re.compile(rf"(?i)(?:^|\n|[.!?:;][ \t]+)[ \t|]*{_LABEL}[ \t]*$")
_LEFT_OVER = re.compile(rf"(?i)(?:(?<=[.!?\n])\s*{_LABEL})?[\s|,;]*$")
_BEFORE_A_LENGTH = re.compile(r"(?i)\b(?:for|about|another|every|after|within|around|into)\s+$")
_NEARBY = 30  # characters before a span


def events_in(text: str, where: str, removed: set[str]) -> list[TimedText]:
    """Empty if it states no times. What else is left out is added to `removed`."""
    spans = [span for span in _SPAN.finditer(text) if not _BEFORE_A_LENGTH.search(_before(span))]
    following = [span for span in spans if _is_time(span) or (span["lead"] and _ends_a_sentence(span))]
    lines = len(re.findall(r"(?m)^[ \t]*\S", text))
    opens_each_line = lines > 1 and lines == sum(bool(re.search(r"(?:^|\n) *$", _before(span))) for span in spans)
    opening = next((span for span in spans if opens_each_line or _opens_an_event(span)), None)
    closes_with_one = following and not text[following[-1].end() :].strip(" .\n")
    if opening and not closes_with_one and not any(span.start() < opening.start() for span in following):
        later = [s for s in spans if s.start() >= opening.start() and (_opens_an_event(s) or _is_alike(s, opening))]
        pieces = _after_each(text, later, removed)
    elif len(following) > 1 or (closes_with_one and _is_clock_or_bracketed(following[0])):
        pieces = _around_each(text, following)
    else:
        return _by_moments(text, where, removed)
    removed.add("times")
    return [TimedText(_tidied(said, where), fields.span([span[3], span[4]], where)) for span, said in pieces]


def _before(span: re.Match[str]) -> str:
    return ("x" if span.start() > _NEARBY else "") + span.string[max(span.start() - _NEARBY, 0) : span.start()]


def _is_clock_or_bracketed(span: re.Match[str]) -> bool:
    return bool(re.search(r"(?i)[:m]|^0\d", span[3])) or bool(span["open"] and re.search(r"[.<]", span[0]))


def _is_time(span: re.Match[str]) -> bool:
    """'2 to 3 pieces' is none, and neither is 'boil it 10 - 15 seconds'."""
    has_unit = re.search(rf"(?i)\d{_UNIT}", span[0])
    return _is_clock_or_bracketed(span) or "<" in span[0] or bool(has_unit and (span["lead"] or span["open"]))


def _opens_an_event(span: re.Match[str]) -> bool:
    is_set_off = span["open"] or re.match(r"[ \t]*[,:|\u2013-]", span.string[span.end() : span.end() + 9])
    looks_like_time = _is_time(span) or is_set_off or "." in span[3] or re.search(rf"(?i)\d{_UNIT}", span[0])
    return bool(looks_like_time and _OPENING.search(_before(span)))


def _ends_a_sentence(span: re.Match[str]) -> bool:
    return span.string[span.end() : span.end() + 1] in ".\n"


def _is_alike(span: re.Match[str], opening: re.Match[str]) -> bool:
    """Written as the first one is. A bare '2-3' may count eggs, unless it opens a line."""
    shape, first = (re.sub(r"\d ?(?:h|min|m)|[\d.\s]", "", each[0].lower()) for each in (span, opening))
    return shape == first and (len(shape) > 1 or "." in span[3] or bool(re.search(r"(?:^|[\n.]) *$", _before(span))))


def _after_each(text: str, spans: list[re.Match[str]], removed: set[str]) -> list[tuple[re.Match[str], str]]:
    said = [text[span.end() : following.start()] for span, following in pairwise(spans)]
    last, *closing = re.split(r"\n[ \t]*\n", text[spans[-1].end() :].strip(" \t\n:"))
    if any(re.search(r"\S[ \t]*\n[ \t]*\n\s*\w", _without_left_over(each)) for each in said):  # events have paragraphs
        last, closing = " ".join([last, *closing]), []
    if closing or re.search(r"[^\W\d]", _OPENING.sub("", text[: spans[0].start()][-200:])):
        removed.add("words before the first event or after the last")
    return list(zip(spans, [*map(_without_left_over, said), last], strict=True))


def _without_left_over(said: str) -> str:
    """Without the next event's label."""
    return said[:-_NEARBY] + _LEFT_OVER.sub("", said[-_NEARBY:], count=1)


def _around_each(text: str, spans: list[re.Match[str]]) -> list[tuple[re.Match[str], str]]:
    """Each span is that of the sentences up to its own."""
    pieces, first = [], 0
    for span, following in zip(spans, [*spans[1:], None], strict=True):
        before, after = text[first : span.start()].rstrip(" ,:-"), text[span.end() : following and following.start()]
        stop = re.search(r"[.!?](?!\S)|\n", after)
        is_done = before.endswith((".", "!", "?")) and _ends_cleanly(after)
        rest = after if not following else after[: stop.end()] if stop and not is_done else ""
        pieces.append((span, before + re.sub(r"^,", "", rest)))
        first = span.end() + len(rest)
    return pieces


def _ends_cleanly(after: str) -> bool:
    """Whether a new sentence follows, and not the rest of one."""
    return not re.match(r"\s*(?:[,:]|[a-z])", after)


def _by_moments(text: str, where: str, removed: set[str]) -> list[TimedText]:
    """Starts alone put the sentences in order, but make no events."""
    introduction, *parts = _MOMENT.split(text)
    if len(parts) < 4 or introduction.strip()[-1:] not in ":":
        return []
    removed.add("times")
    moments = sorted(zip(parts[::2], parts[1::2], strict=True), key=lambda each: fields.seconds(each[0], where))
    return [TimedText(_tidied(" ".join(said for _, said in moments), where))]


def _tidied(said: str, where: str) -> str:
    return fields.sentence(
        said.lstrip(" \t\n,:;.|-\u2013\u2014").rstrip(" \t\n|"), where, fields.MAX_PARAGRAPH_CHARACTERS
    )
