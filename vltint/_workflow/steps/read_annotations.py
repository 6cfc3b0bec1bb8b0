import logging

from vltint._errors import a_few
from vltint._files import write_record
from vltint._layout import DataPaths
from vltint._workflow.copies import keep_copy
from vltint._workflow.job import Task
from vltint._workflow.locations import annotation_file, own_annotations
from vltint._workflow.times import check_times
from vltint.config.data import TRAIN
from vltint.data.annotations import read_annotations, references_of, require_events
from vltint.data.fields import match_ids, without_extension
from vltint.data.splits import write_split
from vltint.metrics.fairness import require_readable

logger = logging.getLogger(__name__)


def run(task: Task, dataset: str) -> None:
    settings, paths = task.study.datasets[dataset], DataPaths(task.study.name, dataset)
    durations, own = {}, {source.path: source for source in own_annotations(task.study, dataset)}
    for split, names in settings.splits.items():
        sources = [annotation_file(paths, settings, name) for name in names]
        files = [read_annotations(own[path].readable if path in own else path, split) for path in sources]
        require_events(sources[0], files[0])
        videos = files[0].videos
        references = references_of(files)
        for protocol in settings.protocols if split != TRAIN else ():
            require_readable(references, protocol, str(sources[0]), f"set datasets.{dataset}.protocols to [{{}}]")
        write_split(paths.annotations(split), videos.values(), None if split == TRAIN else references)
        durations[split] = {name: videos[name].duration for name in sorted(videos)}
        check_times(task.study, dataset, split, videos.values(), durations[split])
    for split in settings.evaluated:
        if shared := sorted(match_ids(*(map(without_extension, durations[each]) for each in (split, TRAIN)))):
            logger.warning(
                "%s: %d videos are in both %s and %s, which inflates its scores: %s.",
                *(dataset, len(shared), TRAIN, split, a_few(shared)),
            )
    for source in own.values():
        keep_copy(source)
    write_record(paths.ids, "data", {"durations": durations})
