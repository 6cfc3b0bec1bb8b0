"""Has one run of a row caption its splits, whatever its system is."""

import time

from vltint._base.files import write_record
from vltint._base.layout import seed_of
from vltint._workflow.copies import keep_predictions
from vltint._workflow.dependencies import key_of, prediction_inputs, prediction_params
from vltint._workflow.job import Task
from vltint._workflow.locations import feature_store, system_files, video_files
from vltint.data.splits import read_split
from vltint.systems.base import Assignment, Material, seed_everything, system_class


def predict(task: Task, dataset: str, row: str, run: str) -> None:
    study, seed, splits = task.study, seed_of(run), [path.stem for path in task.input.splits]
    settings = study.row_in(row)
    found = system_class(settings.system, settings.options)
    seed_everything(seed or 0)
    system = found(**settings.options)
    system.needs_streams = settings.streams
    system._prepare(
        Material(
            seed or 0,
            read_split(task.input.training)[0] if settings.needs_training else [],
            feature_store(study, dataset, settings.streams) if settings.variant or settings.streams else None,
            video_files(study, dataset) if settings.needs_frames else {},
            task.input.card.parent if settings.variant else None,
        )
    )
    inputs = prediction_inputs(study, dataset, settings, seed, splits)
    journal = task.unfinished / key_of(prediction_params(study, dataset, settings, splits), inputs, task.param)
    sources = {scored.predictions: source for scored, source in system_files(study).items()}

    started, captioned = time.perf_counter(), 0
    for split, annotations, output in zip(splits, task.input.splits, task.output.predictions, strict=True):
        source = sources.get(output)
        given = (source.stand_in or source.path) if source else None
        is_copy = bool(source and source.stand_in)
        predictions = system._predict(Assignment(split, *read_split(annotations), given, journal / split, is_copy))
        write_record(output, "results", predictions.record)
        if source:
            keep_predictions(source, predictions)
        captioned += len(predictions.videos)
    for output in task.output.timing:
        seconds = (time.perf_counter() - started) / captioned
        used = settings.options.get("decoding", settings.options)
        write_record(output, "results", {"settings": used, "seconds_per_video": seconds})
