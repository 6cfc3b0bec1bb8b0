"""Reads, checks and stores each split's annotations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from vltint._base.files import write_record
from vltint._base.layout import DataPaths
from vltint._study.study import Study
from vltint._workflow.copies import annotations_of, keep_annotations
from vltint._workflow.job import Task
from vltint._workflow.locations import annotation_file, users_annotations
from vltint._workflow.overlap import among
from vltint.config.data import HOLDOUT, TRAIN
from vltint.data import annotations
from vltint.data.annotations import Annotations, references_of, require_events
from vltint.data.events import Video
from vltint.data.holdout import split_off
from vltint.data.splits import write_split
from vltint.data.units import require_seconds
from vltint.metrics.fairness import require_readable


def read_annotations(task: Task, dataset: str) -> None:
    settings, paths, durations = task.study.datasets[dataset], DataPaths(task.study.name, dataset), {}
    for (split, files), output in zip(read_splits(task.study, dataset).items(), task.output.annotations, strict=True):
        first = annotation_file(paths, settings, settings.all_splits[split][0])
        require_events(first, files[0])
        videos, references = files[0].videos, references_of(files)
        for protocol in settings.protocols if split != TRAIN else ():
            require_readable(references, protocol, str(first), f"set datasets.{dataset}.protocols to [{{}}]")
        write_split(output, videos.values(), None if split == TRAIN else references)
        durations[split] = {name: videos[name].duration for name in sorted(videos)}
        check_times(task.study, dataset, split, videos.values(), durations[split])
    write_record(task.output.ids, "data", {"durations": durations})


def check_times(
    study: Study, name: str, split: str, videos: Iterable[Video], lengths: Mapping[str, float | None]
) -> None:
    if study.datasets[name].check_times:
        remedy = f" If they are right, set datasets.{name}.check_times to false."
        require_seconds(videos, lengths, study.datasets[name].all_splits[split][0], remedy)


def read_splits(study: Study, dataset: str, keeps_copies: bool = True) -> dict[str, list[Annotations]]:
    """What each split's files hold."""
    settings, paths = study.datasets[dataset], DataPaths(study.name, dataset)
    users = {source.path: source for source in users_annotations(study, dataset)}
    by_split, by_file = defaultdict(list), defaultdict[Path, dict[str, Annotations]](dict)
    for split, names in settings.splits.items():
        for path in (annotation_file(paths, settings, name) for name in names):
            by_file[path][split] = (
                annotations_of(users[path], split) if path in users else annotations.read_annotations(path, split)
            )
            by_split[split].append(by_file[path][split])
    for path in users if keeps_copies else ():
        keep_annotations(users[path], by_file[path])
    if settings.holdout:
        scored = [name for split, files in by_split.items() if split != TRAIN for name in files[0].videos]
        barred, setting = among(by_split[TRAIN][0].videos, scored), f"datasets.{dataset}.holdout"
        by_split[TRAIN], by_split[HOLDOUT] = split_off(by_split[TRAIN], settings.holdout, barred, setting)
    return {split: by_split[split] for split in settings.all_splits}
