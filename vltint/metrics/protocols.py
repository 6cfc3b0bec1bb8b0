"""How text is prepared before it is scored."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from vltint.data.splits import References


class Protocol(NamedTuple):
    prediction: Callable[[str], str]
    reference: Callable[[str], str]


def _letters_only(text: str) -> str:
    return _lower_case(re.sub("[^a-zA-Z]", " ", text))


def _lower_case(text: str) -> str:
    return " ".join(text.lower().split())


PROTOCOLS = {
    "mart": Protocol(_letters_only, _letters_only),
    "vltint": Protocol(_lower_case, lambda text: _lower_case(text.replace(".", " ."))),
}
DEFAULT_PROTOCOL = "mart"


def prepared(
    predictions: Mapping[str, Sequence[str]], references: References, protocol: str
) -> list[tuple[str, list[str]]]:
    """Each video's paragraph and references, in the order of the sorted ids."""
    rules = PROTOCOLS[protocol]
    return [
        (rules.prediction(" ".join(predictions.get(name, ()))), [rules.reference(text) for text in truths])
        for name, truths in sorted(references.paragraphs.items())
    ]
