"""Addresses without their passwords and tokens, for messages, logs and records."""

import re
from urllib.parse import unquote

from vltint._base import fingerprints

_LOGIN = re.compile(r"(?<=://)[^/?#\s]*@|(?<=://)[^/?#:\s]*:(?!\d*[/?#])\S*@")  # a password may hold / ? or #
_QUERY = re.compile(r"\?[^\s#'\"]+")


def without_secrets(text: str, address: str) -> str:
    """Any text that may quote the address, in whole or in part, with `***` for its login and for every query."""
    for login in _LOGIN.findall(address):
        user, _, password = login.removesuffix("@").partition(":")
        for spelling in {secret := password or user, unquote(secret)} - {""}:
            text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", text)
    return _QUERY.sub("?***", _LOGIN.sub("***@", text))


def name_of_address(address: str) -> str:
    """A hash that tells addresses apart. It leaves out the login, since a short password could be guessed from it."""
    return fingerprints.of_value(_LOGIN.sub("", address))
