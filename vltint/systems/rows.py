"""A study's rows. This is the one place that tells their kinds apart: all else reads a Row's fields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from vltint._base.errors import listed, suggest
from vltint.config.base import PARTS, STREAMS, Part
from vltint.config.language import LanguageOptions
from vltint.config.names import PRETRAINED_LM, SYSTEMS, Section
from vltint.config.shipped import shipped
from vltint.config.study import Split, StudySettings
from vltint.config.systems import SystemSettings
from vltint.config.tables import spellings
from vltint.data.splits import References

# By name, so that a job imports only its own system, and only that counts as its code.
TRAINED = "vltint.systems.trained:Trained"
_HUMAN, _GIVEN = "vltint.systems.given:Human", "vltint.systems.given:Given"
SYSTEM_CLASSES = (TRAINED, _HUMAN, _GIVEN, *SYSTEMS.values())

_SWAPPED, _BLIND = "swapped-video", "blind"
_CHECK_OF = f"{_SWAPPED}~"  # and a variant's name, in which ~ cannot stand
ONE_REFERENCE = "one reference"
GIVEN_NOTE = "For {}, given predictions were scored."


@dataclass(frozen=True)
class StudyRow:
    name: str
    setting: str  # that declares it, for messages
    seeds: Mapping[Split, tuple[int | None, ...]]  # its runs on each split that it captions; None without seeds

    # What captions it, and what that needs.
    system: str  # module:Class
    options: Mapping[str, Any] = field(default_factory=dict)
    streams: tuple[Part, ...] = ()
    needs_frames: bool = False
    needs_training: bool = False  # the training videos, with their sentences
    needs_references: bool = False
    variant: str | None = None  # whose model and decoding it uses
    files: Mapping[tuple[str, str, int | None], str] = field(default_factory=dict)  # by data set, split and seed
    runs_network: bool = True  # and so takes the resources of `predict`

    # How it is scored.
    writes_tokens: bool = True  # on the annotated events, so that its text needs no checks and no tokenising
    is_paired: bool = True  # whether it has the references that the other rows have
    swapped: str | None = None  # the row that shows what it scores with other videos' features

    # How it is shown.
    section: Section = "ours"
    is_listed: bool = True  # whether tables can have a line for it
    is_built_in: bool = True
    explanation: str = ""  # the rest of a sentence that begins with its title
    shared_note: str = ""  # a sentence with {} for the titles of all the rows that have it

    @property
    def is_ranked(self) -> bool:
        return self.section != "control"

    @property
    def reads(self) -> str:
        """What it is given of each video, such as "video, speech"."""
        sources = ("video" if stream in PARTS else stream for stream in self.streams)
        return ", ".join(dict.fromkeys([*(["video"] if self.needs_frames else []), *sources]))

    @property
    def run_owner(self) -> str:
        """The row whose MLflow runs hold its scores."""
        return self.variant or self.name

    def job_splits(self, dataset: str) -> list[tuple[str, ...]]:
        """The splits of each of a run's jobs. A file has a job to itself, and anything else is loaded once for all."""
        splits = tuple(split for name, split in self.seeds if name == dataset)
        return [(split,) for split in splits] if self.files else [splits] if splits else []

    def references(self, every: References, captioned: Mapping[str, Any]) -> References:
        return every if self.is_paired else References({name: every.paragraphs[name][1:2] for name in captioned})

    def coverage_note(self, predicted: int, videos: int) -> str:
        """What follows its name in a table. The caption says how many videos the models captioned."""
        if not self.is_paired:
            return f"{ONE_REFERENCE}, {videos} videos"
        return f"{predicted}/{videos} videos" if predicted < videos and not self.variant else ""


def rows_of(study: StudySettings) -> dict[str, StudyRow]:
    """Raises ValueError if a name is taken twice, or a row names a split that the study lacks."""
    variants = [_variant(study, name) for name in study.variants]
    rows = [
        *variants,
        *sorted((_swapped(study, row) for row in variants if row.swapped), key=lambda row: not row.is_listed),
        *(CONTROLS[name](study, name) for name in study.controls),
        *((_users_class if each.system else _given)(study, name, each) for name, each in study.systems.items()),
    ]
    names = [*(row.name for row in rows), *study.sweeps]
    reserved = (name for name in (*study.variants, *study.systems) if score_prefix(name))
    for name in (*reserved, *(name for name in names if names.count(name) > 1)):
        raise ValueError(f"the row name '{name}' is taken. Choose another")
    return {row.name: row for row in rows}


def all_variants() -> list[str]:
    """What `variants: all` stands for: the paper's models, ablations and baselines."""
    return [name for name in shipped("variants") if name not in (_BLIND, PRETRAINED_LM)]


def score_prefix(row: str) -> str:
    """In MLflow, scores with swapped videos stand in the run of the model that made them, under this prefix."""
    return f"{_SWAPPED}/" if row == _SWAPPED else "swapped-check/" if row.startswith(_CHECK_OF) else ""


def _variant(study: StudySettings, name: str) -> StudyRow:
    variant = study.variants[name]
    is_blind = name == _BLIND and not variant.model.streams
    return StudyRow(
        name,
        f"variant {name}, model.streams",
        dict.fromkeys(study.scored_splits, study.seeds_of(name)),
        TRAINED,
        {"decoding": variant.decoding.model_dump(exclude_none=True), "is_swapped": False},
        streams=variant.model.parts,
        variant=name,
        writes_tokens=not variant.model.architecture,
        swapped=(_SWAPPED if name == study.lead else _CHECK_OF + name) if variant.model.streams else None,
        section="control" if is_blind else "ours",
        is_built_in=study.sweep_of(name) in shipped("variants"),
        explanation="is the model with no video stream" if is_blind else ", and ".join(_hidden_by_name(study, name)),
    )


def _hidden_by_name(study: StudySettings, name: str) -> Iterator[str]:
    """With imported features, for one, `vltint` may well lack some of VLTinT's streams."""
    variant = study.variants[name]
    if variant.model.architecture == PRETRAINED_LM:
        options = variant.model.options
        yield f"is {LanguageOptions(**options).title}, fine-tuned{' with LoRA' if options['lora'] else ''}"
    elif variant.model.architecture:
        yield f"is the model {variant.model.architecture}"
    if variant.model.extra_streams or (study.sweep_of(name) == "vltint" and variant.model.streams != STREAMS):
        yield f"reads {listed(variant.model.streams or ['no stream'])}"
    if variant.start:
        yield "starts from a saved model" if variant.is_trained else "is a saved model, not trained here"


def _swapped(study: StudySettings, row: StudyRow) -> StudyRow:
    """The lead's is a row of the tables. Every other variant's is only a check, made with the first seed."""
    is_listed = row.swapped == _SWAPPED
    return replace(
        row,
        name=str(row.swapped),
        seeds=row.seeds if is_listed else dict.fromkeys(row.seeds, study.seeds[:1]),
        options={**row.options, "is_swapped": True},
        needs_training=True,
        swapped=None,
        section="control",
        is_listed=is_listed,
        is_built_in=True,
        explanation=f"is {study.title_of(row.name)} captioning each video from the features of another",
    )


def _retrieval(study: StudySettings, name: str) -> StudyRow:
    return StudyRow(
        name,
        f"variant {name}",
        dict.fromkeys(study.scored_splits, (None,)),
        SYSTEMS["retrieval"],
        streams=_retrieved_by(study),
        needs_training=True,
        runs_network=False,
        section="control",
        explanation="gives each event the sentence of the most similar training event",
    )


def _retrieved_by(study: StudySettings) -> tuple[Part, ...]:
    """The environment, unless the study has none. Then it is the lead's streams, or else the data's."""
    datasets, parts = study.datasets.values(), {part for each in study.variants.values() for part in each.model.parts}
    if parts.intersection(PARTS) or any(dataset.brings_environment for dataset in datasets):
        return ("environment",)
    leads = study.variants[study.lead].model.parts if study.lead else ()
    return leads or tuple(next(iter(datasets)).streams) or ("environment",)


def _human(study: StudySettings, name: str) -> StudyRow:
    if not (twice := [(d, split) for d, split in study.scored_splits if len(study.datasets[d].all_splits[split]) > 1]):
        raise ValueError(f"'{name}' needs a split with two annotation files. Take it out of 'variants'")
    return StudyRow(
        name,
        f"variant {name}",
        dict.fromkeys(twice, (None,)),
        _HUMAN,
        needs_references=True,
        runs_network=False,
        is_paired=False,
        section="control",
        explanation="is the first annotation scored against the second alone, so it does not compare with other rows",
    )


CONTROLS = {"retrieval": _retrieval, "human": _human}  # which `variants` can list


def _given(study: StudySettings, name: str, settings: SystemSettings) -> StudyRow:
    for dataset, splits in settings.files.items():
        if dataset not in study.datasets:
            raise ValueError(f"system '{name}': no data set '{dataset}'. {suggest(dataset, study.datasets)}")
        for split in set(splits) - set(valid := study.datasets[dataset].evaluated):
            raise ValueError(f"system '{name}': {dataset} has no split '{split}'. {suggest(split, valid)}")
    listed_files = {(d, s): settings.files[d][s] for d, s in study.scored_splits if s in settings.files.get(d, {})}
    seeds = {split: tuple(range(len(files))) if len(files) > 1 else (None,) for split, files in listed_files.items()}
    return StudyRow(
        name,
        f"systems.{name}",
        seeds,
        _GIVEN,
        settings.model_dump(mode="json", include={"fields", "where"}, exclude_defaults=True),
        files={(*split, seed): listed_files[split][seed or 0] for split in seeds for seed in seeds[split]},
        runs_network=False,
        writes_tokens=False,
        section="given",
        is_built_in=False,
        shared_note=GIVEN_NOTE,
    )


def _users_class(study: StudySettings, name: str, settings: SystemSettings) -> StudyRow:
    known = {spelling for split in study.scored_splits for spelling in spellings(*split)}
    for split in (split for split in settings.splits if split not in known):
        raise ValueError(f"system '{name}': the study scores no split '{split}'. {suggest(split, known)}")
    splits = [split for split in study.scored_splits if set(spellings(*split)) & set(settings.splits or known)]
    return StudyRow(
        name,
        f"systems.{name}",
        dict.fromkeys(splits, study.seeds if settings.has_seeds else (None,)),
        str(settings.system),
        settings.model_dump(mode="json")["options"],
        streams=settings.needs_streams,
        needs_frames=settings.needs_frames,
        needs_training=settings.needs_training,
        writes_tokens=False,
        is_built_in=False,
        explanation=settings.description.strip().removesuffix("."),
    )
