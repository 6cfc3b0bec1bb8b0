"""What a language model writes around its answer: reasoning, special tokens, Markdown and JSON."""

import ast
import json
import re
import warnings
from typing import Any

_THINKING = r"think(?:ing)?|thoughts?|reason(?:ing)?|analysis|scratchpad|reflection"
_REASONING = re.compile(
    rf"(?is)[<\[\u25c1]\|?(?:begin_of_)?(?:{_THINKING})\|?[>\]\u25b7].*?(?:(?P<end>[<\[\u25c1]\|?(?:/|end_of_)(?:{_THINKING})\|?[>\]\u25b7])|$)"
)
# A chat template may hold the opening tag, and a script may decode the prompt with the answer.
_UP_TO_THE_ANSWER = re.compile(
    rf"(?s)^.*(?:(?i:</(?:{_THINKING})>|<answer>|<conclusion>)|\[/INST\]|ASSISTANT:|\nAssistant:|final<\|message\|>|assistantfinal"
    r"|(?:\n|\|>)assistant(?:\n|<\|end_header_id\|>))"
)
# <unk> stays, since it stands for a word that the model failed to give.
_TOKEN = re.compile(
    r"<(?!unk>|UNK>)/?(?:[A-Za-z][\w:-]*(?:=[\d.]+|\s+\w+=[^<>]{0,80})?/?|[|\uff5c][^<>]{1,40}[|\uff5c])>"
    r"|\[(?:CLS|SEP|PAD|BOS|EOS|SOS|START|END)\]|\b(?:startseq|endseq)\b|\\boxed(?=\{)|\x1b\[[\d;]*m"
)
_TAGGED_TIMES = re.compile(r"(?i)<(time(?:stamp)?s?|span|segment)>([\d\s.,:~s<>to\u2013-]{3,40})</\1>")
_LABEL = re.compile(
    r"(?im)(?:^|(?<=[\d.!?,|)\]] )|(?<=\ds ))"
    r"(?:(?:final|video) )?(?:answer|caption|description|event|response|output|summary): "
)
_INTRODUCTION = re.compile(
    r"(?i)^\s*(?:sure|certainly|okay|of course|here|the following|below)\b[^\n]{0,200}:[ \t*]*\n"
)
_MARKDOWN = re.compile(
    r"(?m)^[ \t]*(?:```\w*|#{1,6}[ \t]+|[-*+\u2022][ \t]+|>[ \t]+|[-|: ]{3,}$)|\*\*|```|(?<!\w)__(?=\w)|(?<=\S)__(?!\w)"
)
_EMPHASIS = re.compile(r"(?<![\w*])[*`](\w[^*`\n]{0,200})[*`](?![\w*])")
_NUMBERING = re.compile(r"(?:^|(?<=[.!?:] )|(?<=\n))[ \t]*\d{1,2}[.)][ \t]+")
_STRUCTURE = re.compile(r"""(?:^|```\w*|:)\s*(\[\s*(?:[{\[]\s*)?["']|\{\s*["']|\[\s*\]\s*(?:```\s*)?$)""")
_OBJECT = re.compile(r"\{[^{}]*\}")


def with_single_gaps(text: str) -> str:
    """One space, one new line or one empty line. The patterns here would be slow on long runs of them."""
    return re.sub(r"\s{2,}|\t", lambda gap: "\n" * min(gap[0].count("\n"), 2) or " ", text)


def without_reasoning(text: str, removed: set[str]) -> str:
    """What was taken out is added to `removed`, here and below."""
    text = _without(_REASONING, text, "reasoning", removed)
    return _without(_UP_TO_THE_ANSWER, text, "what stands before the answer", removed)


def without_markup(text: str, removed: set[str]) -> str:
    text = _without(_TOKEN, _TAGGED_TIMES.sub(r"[\2]", text), "tags and special tokens", removed)
    text = _without(_INTRODUCTION, text, "a line of introduction", removed)
    text = _without(_EMPHASIS, _without(_MARKDOWN, text, "Markdown", removed, ""), "Markdown", removed, r"\1")
    text = _without(_LABEL, text, "labels such as 'Caption:'", removed, "")
    return _without(_NUMBERING, text, "Markdown", removed) if re.search(r"(?:^|\n)\s*1[.)]\s", text) else text


def _without(pattern: re.Pattern[str], text: str, what: str, removed: set[str], left: str = " ") -> str:
    text, count = pattern.subn(left, text)
    if count:
        removed.add(what)
    return text


def structure_in(text: str, removed: set[str]) -> list[Any] | None:
    """The items that a text holds as JSON, or as Python prints them. None if it holds neither."""
    if re.fullmatch(r"""(?s)\s*\(["'].*["'],?\)\s*""", text) and isinstance(items := _parsed(text.strip()), list):
        return items  # a tuple
    if not (start := _STRUCTURE.search(text := _TOKEN.sub(" ", text) if re.search(r"[\]}]\s*<", text) else text)):
        return None
    rest = text[start.start(1) :]
    whole = _parsed(rest[: max(rest.rfind("]"), rest.rfind("}")) + 1])
    if whole is not None:
        removed.add("JSON or list syntax")
        return whole if isinstance(whole, list) else [whole]
    if "{" not in start[1]:
        return None
    # The limit on tokens has cut it short, or it has one object on each line.
    removed.add("JSON, with any event that is not whole")
    return [item for each in _OBJECT.findall(rest) if isinstance(item := _parsed(each), dict)]


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints a list without commas, and Python would join its strings.
            return json.loads(
                json.dumps(ast.literal_eval(re.sub(r"""(?<=[^\\]['"])\s+(?=['"][^,\]}:])""", ", ", text)))
            )
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
