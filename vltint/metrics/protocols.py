"""How text is prepared before it is scored."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from vltint.data.splits import References
from vltint.metrics.arrays import Pair
from vltint.metrics.ptb import ptb_words


class Protocol(NamedTuple):
    prediction: Callable[[str], str]
    reference: Callable[[str], str]


def _letters_only(text: str) -> str:
    return _lower_case(re.sub("[^a-zA-Z]", " ", text))


def _lower_case(text: str) -> str:
    return " ".join(text.lower().split())


def _ptb(text: str) -> str:
    return " ".join(ptb_words(text))


def _ascii_ptb(text: str) -> str:
    return _ptb(re.sub(r"[^\0-\x7f]", " ", text))


PROTOCOLS = {
    "mart": Protocol(_letters_only, _letters_only),
    "vltint": Protocol(_lower_case, lambda text: _lower_case(text.replace(".", " ."))),
    "coco": Protocol(_ptb, _ptb),
    "activitynet": Protocol(_ascii_ptb, _ascii_ptb),
}


def prepared(predictions: Mapping[str, Sequence[str]], references: References, protocol: str) -> list[Pair]:
    """Each video's paragraph and references, in the order of the sorted ids."""
    rules = PROTOCOLS[protocol]
    return [
        (rules.prediction(" ".join(predictions.get(name, ()))), [rules.reference(text) for text in truths])
        for name, truths in sorted(references.paragraphs.items())
    ]
