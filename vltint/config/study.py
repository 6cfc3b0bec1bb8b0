"""A study: data sets × variants × seeds, with extractors and hyperparameters."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from vltint._errors import suggest
from vltint.config.base import Name, OneOrMore, Part, Settings
from vltint.config.data import Dataset
from vltint.config.decoding import DecodingSettings
from vltint.config.features import ExtractorSettings
from vltint.config.model import ModelSettings
from vltint.config.resources import Resources
from vltint.config.training import LossSettings, TrainingSettings

SWAPPED, BLIND = "swapped-video", "blind"
# Rows that no model writes, and that have no seeds.
Control = Literal["retrieval", "human"]
RETRIEVAL: Control = "retrieval"
HUMAN: Control = "human"


class Variant(Settings):
    model: ModelSettings = ModelSettings()
    loss: LossSettings = LossSettings()
    training: TrainingSettings = TrainingSettings()
    decoding: DecodingSettings = DecodingSettings()


class Study(Settings):
    """Fully resolved: each variant holds all of its settings."""

    name: Name
    datasets: dict[Name, Dataset] = Field(min_length=1)
    extractors: ExtractorSettings = ExtractorSettings()
    variants: dict[Name, Variant] = Field(min_length=1)
    controls: tuple[Control, ...] = ()  # listed among the variants in params.yaml
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], OneOrMore] = Field(default=(0,), min_length=1)
    # Row name -> data set -> split -> predictions file.
    systems: dict[str, dict[str, dict[str, str]]] = {}
    resources: Resources = Resources()

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is listed twice")
        rows = [*self.variants, *self.controls, *self.systems, SWAPPED]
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
                raise ValueError(f"datasets.{name}: give 'videos' (a folder) or 'features' (files to import)")
            if dataset.features and (lacking := set(self.parts) - set(dataset.features.folders)):
                needy = [key for key, variant in self.variants.items() if lacking & set(variant.model.parts)]
                raise ValueError(
                    f"the features imported for {name} have no {' or '.join(sorted(lacking))}. "
                    f"Take these out of 'variants': {', '.join(needy)}"
                )
        return self

    @property
    def parts(self) -> list[Part]:
        """What some row reads, which is nothing in a study that needs no videos.

        Otherwise the environment is always kept: it comes with the agents, and splits events.
        """
        used: set[Part] = {part for variant in self.variants.values() for part in variant.model.parts}
        return sorted(used | {"environment"}) if used or RETRIEVAL in self.controls else []

    @property
    def seeded_rows(self) -> list[str]:
        """The rows that a model writes. Swapping the videos means nothing to a blind one."""
        return [*self.variants, *([SWAPPED] if self.variants[self.lead].model.streams else [])]

    def controls_of(self, dataset: str, split: str) -> list[Control]:
        return [name for name in self.controls if name != HUMAN or split in self.datasets[dataset].twice_annotated]

    def variant_of(self, row: str) -> str:
        """The variant whose model writes a row's captions."""
        return self.lead if row == SWAPPED else row

    @property
    def lead(self) -> str:
        """The variant behind the swapped-video row, the figures and the significance marks."""
        seeing = [name for name, variant in self.variants.items() if variant.model.streams]
        return "vltint" if "vltint" in self.variants else (seeing or list(self.variants))[0]
