"""Text that a terminal shows, and does not obey."""

import re

_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spells out escape codes, and the marks that reverse the order of text. Tabs and new lines stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
