from collections import defaultdict
from pathlib import Path

from vltint._base.files import write_record
from vltint._base.layout import DataPaths
from vltint._workflow.copies import annotations_of, keep_annotations
from vltint._workflow.job import Task
from vltint._workflow.locations import annotation_file, own_annotations
from vltint._workflow.times import check_times
from vltint.config.data import TRAIN
from vltint.config.study import Study
from vltint.data.annotations import Annotations, read_annotations, references_of, require_events
from vltint.data.splits import write_split
from vltint.metrics.fairness import require_readable


def run(task: Task, dataset: str) -> None:
    settings, paths, durations = task.study.datasets[dataset], DataPaths(task.study.name, dataset), {}
    for split, files in read_splits(task.study, dataset).items():
        first = annotation_file(paths, settings, settings.splits[split][0])
        require_events(first, files[0])
        videos, references = files[0].videos, references_of(files)
        for protocol in settings.protocols if split != TRAIN else ():
            require_readable(references, protocol, str(first), f"set datasets.{dataset}.protocols to [{{}}]")
        write_split(paths.annotations(split), videos.values(), None if split == TRAIN else references)
        durations[split] = {name: videos[name].duration for name in sorted(videos)}
        check_times(task.study, dataset, split, videos.values(), durations[split])
    write_record(paths.ids, "data", {"durations": durations})


def read_splits(study: Study, dataset: str, keeps_copies: bool = True) -> dict[str, list[Annotations]]:
    """What each split's files hold."""
    settings, paths = study.datasets[dataset], DataPaths(study.name, dataset)
    own = {source.path: source for source in own_annotations(study, dataset)}
    by_split, by_file = defaultdict(list), defaultdict[Path, dict[str, Annotations]](dict)
    for split, names in settings.splits.items():
        for path in (annotation_file(paths, settings, name) for name in names):
            by_file[path][split] = annotations_of(own[path], split) if path in own else read_annotations(path, split)
            by_split[split].append(by_file[path][split])
    for path in own if keeps_copies else ():
        keep_annotations(own[path], by_file[path])
    return by_split
