"""Settings of a stream that is read from the user's files."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from vltint._base.userfiles import TIMED_SUFFIXES
from vltint.config.base import OneOrMore, Settings

Kind = Literal["vector", "set", "words"]
ID = "{id}"
KEYED_SUFFIXES = (".npz", ".pt", ".pth", ".safetensors", ".h5", ".hdf5", ".hdf")
TRANSCRIPT = ".txt"  # text with no times
_TEXT_SUFFIXES = (*TIMED_SUFFIXES, ".json", TRANSCRIPT)
SUFFIXES = (".npy", *KEYED_SUFFIXES, *_TEXT_SUFFIXES)
KINDS: dict[str, Kind] = {"environment": "vector", "agents": "set", "words": "words", "detector_words": "words"}


def _stream_name(name: str) -> str:
    # The last two are arrays that come with the agents.
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name) or name in ("boxes", "agent_counts"):
        raise ValueError(f"'{name}' cannot name a stream. Use a word in lower case, such as 'speech' or 'audio'")
    return name


StreamName = Annotated[str, AfterValidator(_stream_name)]


class StreamSettings(Settings):
    short_form = "files"
    # A folder, a pattern with {id}, or files that each hold many videos.
    files: Annotated[tuple[str, ...], OneOrMore] = Field(min_length=1)
    key: str | None = None  # of the array inside a file
    kind: Kind | None = None
    rate: float | None = Field(default=None, gt=0)  # rows a second
    width: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        for name in self.files:
            suffix = Path(name).suffix.lower()
            if suffix in (".pkl", ".pickle", ".p"):
                raise ValueError(
                    f"{name} is a pickle, which can run any code when it is opened. If you trust it, convert it: "
                    "numpy.savez('features.npz', **pickle.load(open(PATH, 'rb')))"
                )
            if set("{}*") & set(name.replace(ID, "", 1)):
                raise ValueError(f"in '{name}', write {ID} once where the video's id stands, and no other wildcard")
            if ID in name and suffix not in SUFFIXES:
                raise ValueError(f"'{name}' must end in one of {', '.join(SUFFIXES)}")
            if ID not in name and suffix in SUFFIXES and suffix not in KEYED_SUFFIXES:
                raise ValueError(f"{name} holds one video. Name its folder, or a pattern such as {ID}{suffix}")
        if len(self.files) > 1 and not self.holds_many:
            raise ValueError("'files' takes one folder or pattern, or several files that each hold many videos")
        if self.holds_many and self.key and self.key.count(ID) != 1:
            raise ValueError(f"'key' needs {ID} once, since a file holds many videos. Try '{ID}/{self.key}'")
        return self

    @property
    def holds_many(self) -> bool:
        return all(ID not in name and name.lower().endswith(KEYED_SUFFIXES) for name in self.files)

    @property
    def folder(self) -> Path:
        """That holds the files of a pattern."""
        head, is_pattern, _ = self.files[0].partition(ID)
        return Path(head[: head.rfind("/") + 1] if is_pattern else head).expanduser()

    @property
    def endings(self) -> tuple[str, ...]:
        """Of the files in that folder that may count."""
        _, is_pattern, tail = self.files[0].partition(ID)
        return (tail.rpartition("/")[2].lower(),) if is_pattern else SUFFIXES

    def kind_as(self, name: str) -> Kind:
        is_text = self.files[0].lower().endswith(_TEXT_SUFFIXES)
        return self.kind or KINDS.get(name) or ("words" if is_text else "vector")
