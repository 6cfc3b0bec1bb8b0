"""A study: data sets × variants × seeds, with extractors and hyperparameters."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from vltint._base.errors import suggest
from vltint.config.base import PARTS, STREAMS, Name, OneOrMore, Part
from vltint.config.data import Dataset, Protocol
from vltint.config.decoders import DECODERS
from vltint.config.features import ExtractorSettings
from vltint.config.resources import Resources
from vltint.config.tables import Declarations
from vltint.config.variant import Variant

SWAPPED, BLIND = "swapped-video", "blind"
# Rows that no model writes, and that have no seeds.
Control = Literal["retrieval", "human"]
RETRIEVAL: Control = "retrieval"
HUMAN: Control = "human"

_SWAPPED_OF = f"{SWAPPED}~"  # and a variant's name, in which ~ cannot stand


def is_swapped(row: str) -> bool:
    """Whether the row is a model captioning each video from the features of another."""
    return row == SWAPPED or row.startswith(_SWAPPED_OF)


class Study(Declarations):
    """Fully resolved: each variant holds all of its settings."""

    name: Name
    datasets: dict[Name, Dataset] = Field(min_length=1)
    extractors: ExtractorSettings = ExtractorSettings()
    variants: dict[Name, Variant] = Field(min_length=1)  # in place of a sweep, its trials
    sweeps: dict[Name, dict[Name, dict[str, Any]]] = {}  # row -> trial -> setting -> value
    controls: tuple[Control, ...] = ()  # listed among the variants in params.yaml
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], OneOrMore] = Field(default=(0,), min_length=1)
    # Row name -> data set -> split -> predictions file.
    systems: dict[str, dict[str, dict[str, str]]] = {}
    resources: Resources = Resources()
    share_frames: bool = False  # whether report.html, which DVC versions, holds its pictures of the videos

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is listed twice")
        rows = [*self.variants, *self.sweeps, *self.controls, *self.systems, SWAPPED, *self.swap_checks]
        if taken := {row for row in rows if rows.count(row) > 1}:
            raise ValueError(f"the row name '{taken.pop()}' is taken. Choose another")
        if HUMAN in self.controls and not any(dataset.twice_annotated for dataset in self.datasets.values()):
            raise ValueError(f"'{HUMAN}' needs a split with two annotation files. Take it out of 'variants'")
        for system, files in self.systems.items():
            for name, splits in files.items():
                if name not in self.datasets:
                    raise ValueError(f"system '{system}': no data set '{name}'. {suggest(name, self.datasets)}")
                for split in set(splits) - set(valid := self.datasets[name].evaluated):
                    raise ValueError(f"system '{system}': {name} has no split '{split}'. {suggest(split, valid)}")
        return self

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        for name, dataset in self.datasets.items():
            if self.parts and not dataset.has_pictures:
                raise ValueError(f"datasets.{name}: give 'videos' (a folder), or 'streams' with an environment")
            for key, variant in self.variants.items():
                for stream in (each for each in variant.model.own_streams if each not in dataset.streams):
                    raise ValueError(
                        f"variant {key}, model.streams: datasets.{name}.streams has no '{stream}'. "
                        + suggest(stream, {*STREAMS, *dataset.streams})
                    )
            imported = dataset.features.folders if dataset.features else dataset.streams
            if dataset.is_imported and (lacking := set(self.parts) - set(imported)):
                needy = [key for key, variant in self.variants.items() if lacking & set(variant.model.parts)]
                raise ValueError(
                    f"the features imported for {name} have no {' or '.join(sorted(lacking))}. "
                    f"Take these out of 'variants': {', '.join(needy)}. Or list the streams to read in model.streams"
                )
        return self

    @property
    def parts(self) -> list[Part]:
        """The built-in streams that some row reads, which is nothing in a study that needs no videos.

        Otherwise the environment is always kept: it comes with the agents, and splits events.
        """
        return sorted(self._read.intersection(PARTS))

    @property
    def _read(self) -> set[Part]:
        used = {part for variant in self.variants.values() for part in variant.model.parts}
        return used | {"environment"} if used or RETRIEVAL in self.controls else set()

    def streams_of(self, dataset: str) -> list[str]:
        """Those under the data set's `streams` that some row reads."""
        return sorted(self._read.intersection(self.datasets[dataset].streams))

    def extracts(self, dataset: str) -> bool:
        """Whether the data set has feature files: from its videos, or imported through `features`."""
        return bool(self.parts) and not self.datasets[dataset].is_streams_alone

    @property
    def variant_rows(self) -> list[str]:
        """The variants as params.yaml lists them, with a sweep's name for its trials."""
        return list(dict.fromkeys(map(self.sweep_of, self.variants)))

    def sweep_of(self, variant: str) -> str:
        """The name under which it is listed: its sweep's, or its own."""
        return next((name for name, trials in self.sweeps.items() if variant in trials), variant)

    @property
    def trainings(self) -> list[str]:
        """The variants that have models of their own."""
        return list(dict.fromkeys(map(self.model_of, self.variants)))

    def model_of(self, row: str) -> str:
        """The variant whose model writes a row's captions. Trials that differ in decoding alone share one."""
        name = self.variant_of(row)
        trials = self.sweeps.get(self.sweep_of(name), {name: {}})

        def trained(trial: str) -> dict[str, Any]:
            return {key: value for key, value in trials[trial].items() if not key.startswith("decoding.")}

        return next(trial for trial in trials if trained(trial) == trained(name))

    def rows_of(self, model: str) -> list[str]:
        """The variants whose captions a model writes: its own, and any trials that differ from it in decoding alone."""
        return [name for name in self.variants if self.model_of(name) == model]

    def classes_to_caption(self, dataset: str, variant: str) -> list[str]:
        """The user's own, as `module:Class`, that a saved model of the variant names."""
        extractors = [] if self.datasets[dataset].is_imported else [self.extractors.name]
        named = (*self.variants[variant].model.classes.values(), *extractors)
        return [name for name in named if ":" in name and name not in DECODERS.values()]

    @property
    def seeded_rows(self) -> list[str]:
        """The rows that a model writes. Swapping the videos means nothing to a blind one."""
        return [*self.variants, *([SWAPPED] if self.variants[self.lead].model.streams else [])]

    @property
    def seeing(self) -> list[str]:
        """The variants that read a stream."""
        return [name for name, variant in self.variants.items() if variant.model.streams]

    def swapped_row(self, variant: str) -> str:
        return SWAPPED if variant == self.lead else _SWAPPED_OF + variant

    @property
    def swap_checks(self) -> list[str]:
        """The swapped rows of all but the lead. They have the first seed alone, and no line in the tables."""
        return [self.swapped_row(name) for name in self.seeing if name != self.lead]

    def protocols_of(self, datasets: Iterable[str]) -> list[Protocol]:
        """Those under which all of these are scored."""
        first, *others = (self.datasets[name].protocols for name in datasets)
        return [protocol for protocol in dict.fromkeys(first) if all(protocol in each for each in others)]

    def controls_of(self, dataset: str, split: str) -> list[Control]:
        return [name for name in self.controls if name != HUMAN or split in self.datasets[dataset].twice_annotated]

    def variant_of(self, row: str) -> str:
        """The variant whose settings make a row's captions."""
        return self.lead if row == SWAPPED else row.removeprefix(_SWAPPED_OF)

    @property
    def lead(self) -> str:
        """The variant behind the swapped-video row and the report's frames. Of a sweep, its first trial."""
        named = [name for name in self.variants if self.sweep_of(name) == "vltint"]
        return (named or self.seeing or list(self.variants))[0]

    @property
    def lead_row(self) -> str:
        """The row that stands for the study in DVC, and that the tables test the others against."""
        return self.sweep_of(self.lead)
