"""A study with its rows, and what those need of each data set."""

from functools import cached_property
from typing import Self

from pydantic import model_validator

from vltint._base.errors import InputError, suggest
from vltint._base.layout import file_name
from vltint.config.base import PARTS, Part
from vltint.config.data import TRAIN
from vltint.config.metrics import MetricSettings
from vltint.config.names import ARCHITECTURES, CIDER, DECODERS, EXTRA_METRICS, SPEECH
from vltint.config.study import StudySettings
from vltint.metrics.registry import METRIC_CLASSES, require_names
from vltint.systems.rows import StudyRow, rows_of


class Study(StudySettings):
    @cached_property
    def rows(self) -> dict[str, StudyRow]:
        """By name. A sweep has a row for each trial."""
        return rows_of(self)

    def row_in(self, folder: str) -> StudyRow:
        """The row whose results lie in a folder of that name."""
        return self._by_folder[folder]

    @cached_property
    def _by_folder(self) -> dict[str, StudyRow]:
        return {file_name(name): row for name, row in self.rows.items()}

    def rows_on(self, dataset: str) -> list[StudyRow]:
        return [row for row in self.rows.values() if row.job_splits(dataset)]

    @property
    def lead_row(self) -> str:
        """The row that stands for the study in DVC, and that the tables test the others against."""
        return self.sweep_of(self.lead or max(self.rows.values(), key=lambda row: row.is_ranked).name)

    @cached_property
    def _read(self) -> set[Part]:
        """The environment comes with any other stream, where there is one, since it gives the snippets."""
        used = {part for row in self.rows.values() for part in row.streams}
        is_brought = used and any(dataset.brings_environment for dataset in self.datasets.values())
        return used | {"environment"} if is_brought or used.intersection(PARTS) else used

    @property
    def parts(self) -> list[Part]:
        """Those of the extractors' streams that some row reads."""
        return sorted(self._read.intersection(PARTS))

    def streams_of(self, dataset: str) -> list[str]:
        """Those under the data set's `streams` that some row reads."""
        return sorted(self._read.intersection(self.datasets[dataset].streams))

    def transcribes(self, dataset: str) -> bool:
        """Whether some row reads speech that only the videos can give."""
        data = self.datasets[dataset]
        return SPEECH in self._read and SPEECH not in data.streams and data.has_videos

    def tracks_of(self, dataset: str) -> list[str]:
        """The streams that are stored at their own rates: the imported ones, and transcribed speech."""
        return [*self.streams_of(dataset), *([SPEECH] if self.transcribes(dataset) else [])]

    def extracts(self, dataset: str) -> bool:
        """Whether the data set has feature files: from its videos, or imported through `features`."""
        return bool(self.parts) and not self.datasets[dataset].is_streams_alone

    def shows_frames(self, dataset: str) -> bool:
        """Whether some system opens the videos itself."""
        return any(row.needs_frames for row in self.rows_on(dataset))

    def lists_videos(self, dataset: str) -> bool:
        return self.extracts(dataset) or self.transcribes(dataset) or self.shows_frames(dataset)

    @property
    def all_metrics(self) -> dict[str, MetricSettings]:
        return {name: MetricSettings(metric=class_name) for name, class_name in METRIC_CLASSES.items()} | self.metrics

    def classes_to_train(self, variant: str) -> list[str]:
        """What a training imports by name, as `module:Class`."""
        settings = self.variants[variant]
        picks = settings.training.metric if settings.is_trained else CIDER
        metrics = filter(None, dict.fromkeys([None if picks == CIDER else picks, settings.reward]))
        return [*settings.classes.values(), *(self.all_metrics[name].metric for name in metrics)]

    def classes_to_predict(self, row: StudyRow) -> list[str]:
        return [row.system, *(self.variants[row.variant].model.classes.values() if row.variant else ())]

    def classes_to_caption(self, dataset: str, variant: str) -> list[str]:
        """The user's classes that a saved model of the variant names."""
        extractors = [] if self.datasets[dataset].is_imported else [self.extractors.name]
        named = (*self.variants[variant].model.classes.values(), *extractors)
        return [name for name in named if ":" in name and name not in (DECODERS | ARCHITECTURES).values()]

    @model_validator(mode="after")
    def _check_metrics(self) -> Self:
        try:
            require_names(self.metrics)
        except InputError as error:
            raise ValueError(f"metrics: {error}") from error
        used = {f"variant {self.sweep_of(n)}, training.metric": [v.training.metric] for n, v in self.variants.items()}
        used |= {
            f"variant {self.sweep_of(n)}, loss.self_critical": [v.reward] for n, v in self.variants.items() if v.reward
        }
        used |= {f"tables.{name}.metrics": list(table.metrics) for name, table in self.tables.items()}
        for setting, name in ((key, name) for key, names in used.items() for name in names):
            if name not in self.all_metrics:
                if name in EXTRA_METRICS:
                    raise ValueError(f"{setting}: the study does not score '{name}'. Add 'metrics: [{name}]'")
                raise ValueError(
                    f"{setting}: unknown metric '{name}'. {suggest(name, self.all_metrics)} "
                    "Declare your own under 'metrics'"
                )
        return self

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if not self.rows:
            raise ValueError("the study has no row. List some under 'variants' or 'systems'")
        for name, dataset in self.datasets.items():
            rows = self.rows_on(name)
            if not rows:
                raise ValueError(f"no row is scored on datasets.{name}. Leave it out, with '{name}: false'")
            if TRAIN not in dataset.splits and any(row.variant or row.needs_training for row in rows):
                raise ValueError(f"datasets.{name}: 'splits' needs one named '{TRAIN}'")
            if self.parts and not (dataset.has_videos or dataset.is_imported):
                reader = next((row for row in self.rows.values() if set(row.streams) & set(PARTS)), None)
                other = f". Or list other streams in {reader.setting}" if reader and dataset.streams else ""
                raise ValueError(f"datasets.{name}: give 'videos' (a folder), or 'streams' with an environment{other}")
            for row in (row for row in rows if row.needs_frames and not dataset.has_videos):
                raise ValueError(f"{row.setting} needs frames, so give datasets.{name} its 'videos', not features")
            for setting, stream in ((row.setting, stream) for row in rows for stream in row.streams):
                if stream not in (known := {*PARTS, *dataset.streams, *self.tracks_of(name)}):
                    raise ValueError(f"{setting}: datasets.{name}.streams has no '{stream}'. {suggest(stream, known)}")
            imported = dataset.features.folders if dataset.features else dataset.streams
            if dataset.is_imported and (lacking := set(self.parts) - set(imported)):
                needy = dict.fromkeys(row.run_owner for row in self.rows.values() if lacking & set(row.streams))
                raise ValueError(
                    f"the features imported for {name} have no {' or '.join(sorted(lacking))}. "
                    f"Take these out of 'variants': {', '.join(needy)}. Or list the streams to read in model.streams"
                )
        return self
