"""What two scores must have in common to be compared."""

from importlib.metadata import version

from vltint.data.splits import References

# Raise this whenever a change to the package can change a score.
_SCORER_VERSION = 2
# A table marks the rows that have these, so they may stand beside rows that do not.
OWN_EVENTS, TOKENISED = "events:own", "text:tokenised"


def signature(protocol: str, references: References, *further: str, fingerprint: str | None = None) -> str:
    files, videos = max(map(len, references.paragraphs.values())), len(references.paragraphs)
    references_field = f"refs:{files}x{videos}@{fingerprint or references.fingerprint}"
    versions = f"pycocoevalcap:{version('pycocoevalcap')}|meteor:1.5|scorer:{_SCORER_VERSION}"
    return "|".join([f"protocol:{protocol}", references_field, versions, *further])


def has_mark(signature: str, mark: str) -> bool:
    return mark in signature.split("|")


def without_marks(signature: str) -> str:
    return "|".join(field for field in signature.split("|") if field not in (OWN_EVENTS, TOKENISED))
