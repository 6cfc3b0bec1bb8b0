"""A study: data sets × variants × seeds, with extractors and hyperparameters."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from vltint._config.components import (
    DecodingSettings,
    ExtractorSettings,
    LossSettings,
    ModelSettings,
    OneOrMore,
    Part,
    Settings,
    TrainingSettings,
)
from vltint._errors import suggest

TRAIN = "train"
SWAPPED = "swapped-video"


def _folder_name(name: str) -> str:
    if not (name.isascii() and name[:1].isalnum() and all(c.isalnum() or c in "._-" for c in name) and len(name) < 100):
        raise ValueError(f"'{name}' names a folder, so use letters, digits, '.', '_' and '-', with no symbol first")
    return name


Name = Annotated[str, AfterValidator(_folder_name)]


class Download(Settings):
    # Tried in turn. `address#name` takes the file of that name out of an archive.
    urls: Annotated[tuple[str, ...], OneOrMore] = Field(min_length=1)
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")


class VideoDownload(Settings):
    parts: dict[Name, Download] = Field(min_length=1)  # one tar file, whole or split
    bytes: int = Field(ge=0)
    terms: str


class Synthetic(Settings):
    videos: dict[Name, Annotated[int, Field(ge=1, le=100_000)]]
    seed: int = Field(default=0, ge=0)


class ImportedFeatures(Settings):
    kind: Literal["vltint", "mart", "generic"]
    environment: str
    agents: str | None = None
    words: str | None = None
    width: int | None = Field(default=None, ge=1)
    durations: str | None = None
    step_rule: Literal["activitynet", "youcook2"] | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind != "vltint" and (self.agents or self.words):
            raise ValueError(f"{self.kind} features have no agents or words")
        if bool(self.durations) != bool(self.step_rule) or (self.durations and self.kind != "mart"):
            raise ValueError("'durations' and 'step_rule' go together, and with 'kind: mart' only")
        return self

    @property
    def folders(self) -> dict[Part, str]:
        given: dict[Part, str | None] = {
            "environment": self.environment,
            "agents": self.agents,
            "words": self.words,
        }
        return {part: folder for part, folder in given.items() if folder}


class Dataset(Settings):
    title: str | None = None
    # A split's first file gives its events, and all of its files give references.
    splits: dict[Name, Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)]]
    validation: str = "val"
    annotations: str | None = None
    videos: Annotated[tuple[str, ...], OneOrMore] | None = None
    features: ImportedFeatures | None = None
    synthetic: Synthetic | None = None
    downloads: dict[Name, Download] = {}
    video_download: VideoDownload | None = None
    max_events: int = Field(default=6, ge=1)
    min_coverage: float = Field(default=0.5, ge=0, le=1)
    missing_videos: Literal["empty", "skip"] = "empty"
    shards: int = Field(default=1, ge=1, le=1000)

    @field_validator("videos", mode="before")
    @classmethod
    def _keep_unset(cls, value: Any) -> Any:
        return value or None

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if TRAIN not in self.splits:
            raise ValueError(f"'splits' needs one named '{TRAIN}'")
        if self.validation not in self.evaluated:
            raise ValueError(f"no validation split '{self.validation}'. {suggest(self.validation, self.evaluated)}")
        if not (self.videos or self.features or self.synthetic or self.video_download):
            raise ValueError("give 'videos' (a folder) or 'features' (files to import)")
        if self.synthetic and (self.videos or self.features or self.annotations):
            raise ValueError("a synthetic data set draws its own videos. For yours, use 'vltint init --videos'")
        if self.synthetic and set(self.synthetic.videos) != set(self.splits):
            raise ValueError("'synthetic.videos' needs a count for each split, and no other")
        return self

    @property
    def evaluated(self) -> list[str]:
        return [split for split in self.splits if split != TRAIN]


class Variant(Settings):
    model: ModelSettings = ModelSettings()
    loss: LossSettings = LossSettings()
    training: TrainingSettings = TrainingSettings()
    decoding: DecodingSettings = DecodingSettings()


class JobResources(Settings):
    threads: int = Field(default=1, ge=1)
    mem_mb: int = Field(default=4000, ge=1)
    runtime: int = Field(default=60, ge=1)  # minutes
    gpu: bool = False


class Resources(Settings):
    fetch: JobResources = JobResources(runtime=1440)
    extract: JobResources = JobResources(threads=4, mem_mb=8000, runtime=720, gpu=True)
    train: JobResources = JobResources(threads=4, mem_mb=12_000, runtime=2880, gpu=True)
    predict: JobResources = JobResources(threads=4, mem_mb=8000, runtime=120, gpu=True)
    other: JobResources = JobResources(mem_mb=6000, runtime=240)


class Study(Settings):
    """Fully resolved: each variant holds all of its settings."""

    name: Name
    datasets: dict[Name, Dataset] = Field(min_length=1)
    extractors: ExtractorSettings = ExtractorSettings()
    variants: dict[Name, Variant] = Field(min_length=1)
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], OneOrMore] = Field(default=(0,), min_length=1)
    # Row name -> data set -> split -> predictions file.
    systems: dict[str, dict[str, dict[str, str]]] = {}
    resources: Resources = Resources()

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is listed twice")
        rows = [*self.variants, *self.systems, SWAPPED]
        if taken := {row for row in rows if rows.count(row) > 1}:
            raise ValueError(f"the row name '{taken.pop()}' is taken. Choose another")
        for system, files in self.systems.items():
            for name, splits in files.items():
                if name not in self.datasets:
                    raise ValueError(f"system '{system}': no data set '{name}'. {suggest(name, self.datasets)}")
                for split in set(splits) - set(valid := self.datasets[name].evaluated):
                    raise ValueError(f"system '{system}': {name} has no split '{split}'. {suggest(split, valid)}")
        return self

    @model_validator(mode="after")
    def _check_imports(self) -> Self:
        for name, dataset in self.datasets.items():
            if dataset.features and (lacking := set(self.parts) - set(dataset.features.folders)):
                needy = [key for key, variant in self.variants.items() if lacking & set(variant.model.parts)]
                raise ValueError(
                    f"the features imported for {name} have no {' or '.join(sorted(lacking))}. "
                    f"Take these out of 'variants': {', '.join(needy)}"
                )
        return self

    @property
    def parts(self) -> list[Part]:
        """What some variant reads. The environment is always kept: it comes with the agents, and splits events."""
        used: set[Part] = {part for variant in self.variants.values() for part in variant.model.parts}
        return sorted(used | {"environment"})

    @property
    def lead(self) -> str:
        """The variant behind the swapped-video row, the figures and the significance marks."""
        return "vltint" if "vltint" in self.variants else next(iter(self.variants))
