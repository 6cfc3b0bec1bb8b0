"""From the trials to the time and the disk that each stage takes."""

import logging
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import mean

from vltint._base.files import read_record
from vltint._base.layout import DataPaths
from vltint._study.study import Study
from vltint._workflow.estimate import machine
from vltint._workflow.estimate.features import STAND_IN, FeatureTrial, try_features
from vltint._workflow.estimate.models import ModelTrial, try_models
from vltint._workflow.locations import fetches_videos
from vltint._workflow.steps.time_variants import ROUNDS, VIDEOS
from vltint.config.data import TRAIN
from vltint.config.resources import JobResources
from vltint.data.splits import References, read_split
from vltint.features.store import feature_path
from vltint.metrics.paragraphs import evaluate_sentences
from vltint.metrics.registry import BUILT_IN
from vltint.reporting.catalogue import table_names

logger = logging.getLogger(__name__)

_LAST_STEPS = ("inspect_attention", "curves", "html_report", "track")
_STEPS = ("train", "predict", "extract", "score", "time_variants", "score_table", *_LAST_STEPS)
_CHECKPOINT_COPIES = 5  # the weights, their average, the best epoch's, and Adam's two moments
_VIDEOS_SCORED = 300


@dataclass(frozen=True)
class Stage:
    name: str
    seconds: float | None  # None if it cannot be timed here
    bytes: float = 0


def estimate(study: Study, has_features: bool, scratch: Path) -> Iterator[Stage]:
    logger.info("Timing the start of a job.")
    starts = machine.seconds_to_start(_STEPS)
    for dataset in study.datasets:
        paths = DataPaths(study.name, dataset)
        if has_features:
            index = read_record(paths.index, "data")
        else:
            logger.info("Trying the extractors on %s.", dataset)
            shards = study.datasets[dataset].shards
            trials = machine.side_by_side(study.resources.extract, shards, try_features, study, dataset, scratch)
            yield from _feature_stages(study, dataset, trials, starts["extract"])
            paths, index = trials[0].paths, trials[0].index
        counts, models = _video_counts(study, dataset, has_features), {}
        if jobs := len(study.training_runs):
            logger.info("Trying %d variants on %s.", len(study.variants), dataset)
            tried = machine.side_by_side(study.resources.train, jobs, try_models, study, dataset, paths, index, scratch)
            for name in study.variants:
                models[name] = ModelTrial(*map(mean, zip(*(astuple(each[name]) for each in tried), strict=True)))
            yield _training(study, dataset, models, counts, starts["train"])
        untimed = (row for row in study.rows_on(dataset) if row.runs_network and not row.variant)
        yield from (Stage(f"{dataset}: {row.name}", None) for row in untimed)
        yield _evaluation(study, dataset, models, counts, starts)
    reports = [starts["score_table"] for _ in table_names(study)] + [starts[step] for step in _LAST_STEPS]
    reports += [starts["score_table"]] * len(study.datasets) * len(study.training_runs)  # pack_model
    yield Stage("tables and report", _wall_seconds(study.resources.other, reports))


def _wall_seconds(resources: JobResources, jobs: Sequence[float]) -> float:
    """Each job goes to the slot that is free first."""
    slots = [0.0] * machine.at_once(resources, len(jobs))
    for seconds in sorted(jobs, reverse=True):
        slots[slots.index(min(slots))] += seconds
    return max(slots)


def _video_counts(study: Study, dataset: str, has_features: bool) -> dict[str, int]:
    """How many videos each split has at hand. Before a download, all of its videos count."""
    paths = DataPaths(study.name, dataset)
    if has_features:
        return {split: len(read_split(paths.usable(split))[0]) for split in study.datasets[dataset].all_splits}
    found = read_record(paths.listing, "data")["videos"] if paths.listing.exists() else None
    splits = read_record(paths.ids, "data")["durations"]
    return {split: sum(found is None or name in found for name in names) for split, names in splits.items()}


def _size(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files if file.exists())


def _feature_stages(study: Study, dataset: str, trials: list[FeatureTrial], start: float) -> Iterator[Stage]:
    data, paths = study.datasets[dataset], trials[0].paths
    if study.lists_videos(dataset) and fetches_videos(data) and not DataPaths(study.name, dataset).listing.exists():
        logger.warning("%s is not unpacked yet, so a made video of two minutes stands in for its videos.", dataset)
        archives = _size(Path(name).expanduser() for name in data.videos or ())
        downloaded = data.video_download.bytes if data.video_download else 0
        yield Stage(f"{dataset}: fetching the videos", None, archives or 2 * downloaded)
    videos = sum(_video_counts(study, dataset, False).values()) if study.parts else 0
    shard = start + mean(each.loading_seconds + each.seconds_per_video * videos / data.shards for each in trials)
    extraction = _wall_seconds(study.resources.extract, [shard] * data.shards) if study.parts else 0
    size = videos * _size([feature_path(paths.features, STAND_IN)]) + _size([paths.text, paths.sentence_vectors])
    yield Stage(f"{dataset}: features", extraction + start + mean(each.text_seconds for each in trials), size)


def _training(study: Study, dataset: str, models: dict[str, ModelTrial], counts: dict[str, int], start: float) -> Stage:
    jobs = []
    for name in study.trainings:
        variant, trial = study.variants[name], models[name]
        steps = math.ceil(counts[TRAIN] / variant.training.batch_size)
        validation = counts[study.datasets[dataset].validation] * trial.validation_per_video
        epochs = variant.training.epochs if variant.is_trained else 0
        jobs += [start + epochs * (steps * trial.step + validation + trial.checkpoint)] * len(study.seeds_of(name))
    sizes = [models[name].model_bytes for name, _ in study.training_runs]
    checkpoints = _CHECKPOINT_COPIES * max(sizes) * machine.at_once(study.resources.train, len(jobs))
    size = sum(sizes) + checkpoints
    return Stage(f"{dataset}: {len(jobs)} trainings", _wall_seconds(study.resources.train, jobs), size)


def _evaluation(
    study: Study, dataset: str, models: dict[str, ModelTrial], counts: dict[str, int], starts: dict[str, float]
) -> Stage:
    videos = sum(counts[split] for split in study.datasets[dataset].evaluated)
    runs = [row for row in study.rows_on(dataset) for _ in {seed for seeds in row.seeds.values() for seed in seeds}]
    predictions = [starts["predict"] + videos * models[row.variant].prediction_per_video for row in runs if row.variant]
    scorings = [starts["score"] + _scoring_seconds(study, dataset, videos)] * len(runs)
    seconds = _wall_seconds(study.resources.predict, predictions) + _wall_seconds(study.resources.other, scorings)
    return Stage(f"{dataset}: captions and scores", seconds + starts["time_variants"] + _timing_seconds(study, models))


def _timing_seconds(study: Study, models: dict[str, ModelTrial]) -> float:
    steps = {name: 1 + math.ceil(VIDEOS / study.variants[name].training.batch_size) for name in study.trainings}
    return ROUNDS * sum(
        steps.get(name, 0) * trial.step + VIDEOS * trial.prediction_per_video + trial.checkpoint
        for name, trial in models.items()
    )


def _scoring_seconds(study: Study, dataset: str, videos: int) -> float:
    """Each video is given another's sentences. The first scoring also loads METEOR's tables."""
    data = study.datasets[dataset]
    annotated, references = read_split(DataPaths(study.name, dataset).annotations(data.validation))
    some = [video for video in annotated if video.id in references.paragraphs][:_VIDEOS_SCORED]
    said = {video.id: [event.sentence for event in some[index - 1].events] for index, video in enumerate(some)}
    times = []
    for _ in range(2):
        started = time.perf_counter()
        for protocol in data.protocols:
            evaluate_sentences(
                said, References({name: references.paragraphs[name] for name in said}), protocol, BUILT_IN
            )
        times.append(time.perf_counter() - started)
    return max(times[0] - times[1], 0) + times[1] * videos / len(some)
