"""A study's settings: data sets × variants × seeds, with extractors, systems and metrics."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from vltint.config.base import Name, OneOrMore
from vltint.config.data import Dataset
from vltint.config.features import ExtractorSettings
from vltint.config.figures import FigureSettings
from vltint.config.metrics import UsersMetrics
from vltint.config.names import Protocol
from vltint.config.resources import Resources
from vltint.config.sweeps import values_note
from vltint.config.systems import SystemSettings
from vltint.config.tables import Declarations
from vltint.config.variant import Variant

Split = tuple[str, str]  # with its data set first


class StudySettings(Declarations):
    """Fully resolved: each variant holds all of its settings."""

    name: Name
    datasets: dict[Name, Dataset] = Field(min_length=1)
    extractors: ExtractorSettings = ExtractorSettings()
    variants: dict[Name, Variant] = {}  # in place of a sweep, its trials
    sweeps: dict[Name, dict[Name, dict[str, Any]]] = {}  # row -> trial -> setting -> value
    controls: tuple[str, ...] = ()  # the built-in systems that params.yaml lists among the variants
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], OneOrMore] = Field(default=(0,), min_length=1)
    systems: dict[str, SystemSettings] = {}
    metrics: UsersMetrics = {}
    figures: dict[Name, FigureSettings] = {}
    resources: Resources = Resources()
    share_frames: bool = False  # whether report.html, which DVC versions, holds its pictures of the videos

    @model_validator(mode="after")
    def _check_seeds(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is listed twice")
        return self

    @property
    def scored_splits(self) -> list[Split]:
        return [(name, split) for name, dataset in self.datasets.items() for split in dataset.evaluated]

    def protocols_of(self, datasets: Iterable[str]) -> list[Protocol]:
        """The protocols under which all of these data sets are scored."""
        first, *others = (self.datasets[name].protocols for name in datasets)
        return [protocol for protocol in dict.fromkeys(first) if all(protocol in each for each in others)]

    def sweep_of(self, row: str) -> str:
        """The name under which a row is listed: its sweep's, or else its own."""
        return next((name for name, trials in self.sweeps.items() if row in trials), row)

    def title_of(self, row: str) -> str:
        """A row's name as it is printed. A trial has its sweep's name, with its values."""
        if (printed := self.names.get(row)) and printed.name:
            return str(printed.name)
        sweep = self.sweep_of(row)
        return row if sweep == row else f"{self.title_of(sweep)}, {values_note(self.sweeps[sweep][row])}"

    def seeds_of(self, variant: str) -> tuple[int, ...]:
        return self.seeds[: self.variants[variant].max_seeds]

    @property
    def training_runs(self) -> list[tuple[str, int]]:
        """The variant and the seed of each model on a data set."""
        return [(variant, seed) for variant in self.trainings for seed in self.seeds_of(variant)]

    @property
    def trainings(self) -> list[str]:
        """The variants that are trained, or loaded, as a model each."""
        return list(dict.fromkeys(map(self.model_of, self.variants)))

    def model_of(self, variant: str) -> str:
        """The variant whose model it uses. Trials that differ in decoding alone share one."""
        trials = self.sweeps.get(self.sweep_of(variant), {variant: {}})

        def trained(trial: str) -> dict[str, Any]:
            return {key: value for key, value in trials[trial].items() if not key.startswith("decoding.")}

        return next(trial for trial in trials if trained(trial) == trained(variant))

    def variants_of(self, model: str) -> list[str]:
        """The variants that use a model: the one that trains it, and any trials that differ in decoding alone."""
        return [name for name in self.variants if self.model_of(name) == model]

    @property
    def lead(self) -> str | None:
        """The variant behind the swapped-video row and the report's frames. Of a sweep, it is the first trial.

        It is `vltint`, unless the list begins with a model of another architecture.
        """
        first = [name for name in list(self.variants)[:1] if self.variants[name].model.architecture]
        named = [name for name in self.variants if self.sweep_of(name) == "vltint"]
        seeing = [name for name, variant in self.variants.items() if variant.model.streams]
        return next(iter(first or named or seeing or self.variants), None)
