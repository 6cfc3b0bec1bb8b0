"""Settings of a data set."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from vltint._base.errors import suggest
from vltint.config.base import PARTS, Name, OneOrMore, Settings
from vltint.config.features import ImportedFeatures
from vltint.config.metrics import MetricName
from vltint.config.names import Protocol
from vltint.config.streams import KINDS, StreamName, StreamSettings
from vltint.config.text import LatexKey

TRAIN, HOLDOUT = "train", "holdout"
DEFAULT_PROTOCOLS: tuple[Protocol, ...] = ("mart", "vltint")


class Download(Settings):
    # Tried in turn. `address#name` takes the file of that name out of an archive.
    urls: Annotated[tuple[str, ...], OneOrMore] = Field(min_length=1)
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")


class VideoDownload(Settings):
    parts: dict[Name, Download] = Field(min_length=1)  # archives, each whole or split
    bytes: int = Field(ge=0)
    terms: str


class Synthetic(Settings):
    videos: dict[Name, Annotated[int, Field(ge=1, le=100_000)]]
    seed: int = Field(default=0, ge=0)


class PublishedRow(Settings):
    source: str
    cite: LatexKey | None = None
    reads: str = ""  # such as "video, speech"
    scores: dict[MetricName, float] = Field(min_length=1)


class Published(Settings):
    """Scores that others published for one split, under one protocol."""

    split: str
    protocol: Protocol
    references: str | None = None  # their fingerprint, as a signature shows it. A data set's name proves nothing
    training_videos: int = Field(default=0, ge=0)  # of the official split
    rows: dict[str, PublishedRow]


class Dataset(Settings):
    extends: str | None = None  # the data set's file, whose settings these have been laid over
    title: str | None = None
    # A split's first file gives its events, and all of its files give references.
    splits: dict[Name, Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)]]
    holdout: float | None = Field(default=None, gt=0, le=0.5)  # the share of `train` that becomes a split of that name
    validation: str = "val"
    # The first picks the epoch and a sweep's best trial.
    protocols: Annotated[tuple[Protocol, ...], OneOrMore] = Field(default=DEFAULT_PROTOCOLS, min_length=1)
    annotations: str | None = None
    videos: Annotated[tuple[str, ...], OneOrMore] | None = None
    features: ImportedFeatures | None = None
    streams: dict[StreamName, StreamSettings] = {}
    synthetic: Synthetic | None = None
    downloads: dict[Name, Download] = {}
    video_download: VideoDownload | None = None
    scene_word_captions: str | None = None  # an annotation file, in place of the training split
    max_events: int = Field(default=6, ge=1)
    min_coverage: float = Field(default=0.5, ge=0, le=1)
    check_times: bool = True
    missing_videos: Literal["empty", "skip"] = "empty"
    shards: int = Field(default=1, ge=1, le=1000)
    published: tuple[Published, ...] = ()
    main_rows: dict[str, str] = {}  # ablations that stand in the main table too, each with a sentence that says why

    @model_validator(mode="before")
    @classmethod
    def _validate_on_the_holdout(cls, given: Any) -> Any:
        return {"validation": HOLDOUT} | given if isinstance(given, dict) and given.get("holdout") else given

    @field_validator("videos", mode="before")
    @classmethod
    def _keep_unset(cls, value: Any) -> Any:
        return value or None

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if self.holdout and (HOLDOUT in self.splits or TRAIN not in self.splits or self.validation != HOLDOUT):
            raise ValueError(
                f"'holdout' cuts the validation split from '{TRAIN}'. So give that split, none named '{HOLDOUT}', "
                "and no 'validation'"
            )
        for split in (
            each.split for each in self.published if not each.references and each.split not in self.evaluated
        ):
            raise ValueError(f"published: there is no scored split '{split}'. {suggest(split, self.evaluated)}")
        if self.validation not in self.evaluated:
            raise ValueError(f"no validation split '{self.validation}'. {suggest(self.validation, self.evaluated)}")
        if self.synthetic and (self.videos or self.features or self.annotations):
            raise ValueError("a synthetic data set draws its own videos. For yours, use 'vltint init --videos'")
        if self.synthetic and set(self.synthetic.videos) != set(self.splits):
            raise ValueError("'synthetic.videos' needs a count for each split, and no other")
        return self

    @model_validator(mode="after")
    def _check_streams(self) -> Self:
        for name in (name for name in PARTS if name in self.streams):
            if self.videos or self.features or self.synthetic:
                raise ValueError(
                    f"streams.{name} is also given by the videos or 'features'. "
                    "To add yours beside it, choose another name. To import every stream, take those out"
                )
            if not self.is_streams_alone:
                raise ValueError(f"streams.{name} needs streams.environment, whose rows are the snippets")
            if self.streams[name].kind_as(name) != KINDS[name]:
                raise ValueError(f"streams.{name} is always of the kind '{KINDS[name]}'")
        return self

    @property
    def protocol(self) -> Protocol:
        return self.protocols[0]

    @property
    def validation_setting(self) -> dict[str, str]:
        """The protocol, for a training's records. Like every setting there, it is left out at its default."""
        return {} if self.protocol == "mart" else {"protocol": self.protocol}

    @property
    def unchecked_setting(self) -> dict[str, bool]:
        return {} if self.check_times else {"check_times": False}

    @property
    def is_streams_alone(self) -> bool:
        """Whether every stream comes from `streams`, so that nothing is extracted."""
        return "environment" in self.streams

    @property
    def is_imported(self) -> bool:
        return bool(self.features) or self.is_streams_alone

    @property
    def has_videos(self) -> bool:
        return bool(self.videos or self.synthetic or self.video_download) and not self.is_imported

    @property
    def brings_environment(self) -> bool:
        """Whether its streams are brought to the snippets of an environment, and not to parts of the annotated time."""
        return self.is_imported or bool(self.streams and (self.videos or self.synthetic))

    @property
    def all_splits(self) -> dict[str, tuple[str, ...]]:
        """With the holdout, which has the files of the training split."""
        return ({HOLDOUT: self.splits[TRAIN]} if self.holdout else {}) | self.splits

    @property
    def evaluated(self) -> list[str]:
        return [split for split in self.all_splits if split != TRAIN]
