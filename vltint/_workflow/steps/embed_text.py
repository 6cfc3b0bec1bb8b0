from vltint._base.errors import InputError
from vltint._base.files import read_record
from vltint._base.layout import DataPaths
from vltint._workflow.copies import annotations_of, keep_annotations
from vltint._workflow.job import Task
from vltint._workflow.locations import scene_word_captions
from vltint.config.data import TRAIN
from vltint.data.annotations import require_events
from vltint.data.events import Video
from vltint.data.fields import match_ids, without_extension
from vltint.data.splits import read_split
from vltint.features.base import Extractors
from vltint.features.presets import build_extractors
from vltint.features.text import build_text


def run(task: Task, dataset: str) -> None:
    paths, extractors = DataPaths(task.study.name, dataset), build_extractors(task.study.extractors)
    imported = task.study.datasets[dataset].is_imported or not task.study.parts
    index = read_record(paths.index, "data")
    labels = index["imported_labels"] if imported else extractors.labels()
    if imported and "words" in index["widths"]:
        _require_same_space(dataset, index["widths"]["words"], extractors)
    scene_videos = None
    for source in scene_word_captions(task.study, dataset):
        annotations = annotations_of(source, TRAIN)
        require_events(source.path, annotations)
        scene_videos = _without_scored(task, dataset, list(annotations.videos.values()))
        keep_annotations(source, {TRAIN: annotations})
    build_text(paths, read_split(paths.usable(TRAIN))[0], extractors, labels, scene_videos)


def _without_scored(task: Task, dataset: str, videos: list[Video]) -> list[Video]:
    """Their captions are references, from which nothing may be built."""
    by_split = read_record(DataPaths(task.study.name, dataset).ids, "data")["durations"]
    scored = (name for split in task.study.datasets[dataset].evaluated for name in by_split[split])
    same = match_ids((without_extension(video.id) for video in videos), map(without_extension, scored))
    return [video for video in videos if without_extension(video.id) not in same]


def _require_same_space(dataset: str, width: int, extractors: Extractors) -> None:
    own = extractors._scene_vectors(["a"], extractors.embed_text(["a"])).shape[1] if extractors.embeds_frames else None
    if own != width:
        raise InputError(
            f"datasets.{dataset}.streams.words holds frame embeddings {width} wide. Set extractors.words to the "
            "vision-language model that made them, or give a list of words for each row."
        )
