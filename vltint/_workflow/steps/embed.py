"""The vocabularies, with their vectors: that of the captions, and that of each extra stream of words."""

from collections import Counter

from vltint._base.errors import InputError
from vltint._base.files import read_record
from vltint._base.layout import DataPaths
from vltint._workflow.copies import annotations_of, keep_annotations
from vltint._workflow.job import Task
from vltint._workflow.locations import scene_word_captions, track_folder
from vltint._workflow.overlap import among
from vltint.config.data import TRAIN
from vltint.data.annotations import require_events
from vltint.data.events import Video
from vltint.data.splits import read_split
from vltint.features.base import Extractors
from vltint.features.presets import build_extractors
from vltint.features.store import feature_path
from vltint.features.streams.track import read_track
from vltint.features.text import build_text
from vltint.features.text_store import write_stream_words

_FEWEST_VIDEOS, _MOST_WORDS = 2, 20_000  # for a stream's vocabulary


def embed_text(task: Task, dataset: str) -> None:
    paths, extractors = DataPaths(task.study.name, dataset), build_extractors(task.study.extractors)
    imported = task.study.datasets[dataset].is_imported or not task.study.parts
    index = read_record(task.input.index, "data")
    labels = index["imported_labels"] if imported else extractors.labels()
    if imported and "words" in index["widths"]:
        _require_same_space(dataset, index["widths"]["words"], extractors)
    scene_videos = None
    for source in scene_word_captions(task.study, dataset):
        annotations = annotations_of(source, TRAIN)
        require_events(source.path, annotations)
        scene_videos = _without_scored(task, dataset, list(annotations.videos.values()))
        keep_annotations(source, {TRAIN: annotations})
    build_text(paths, read_split(task.input.training)[0], extractors, labels, scene_videos)


def _without_scored(task: Task, dataset: str, videos: list[Video]) -> list[Video]:
    """Their captions are references, from which nothing may be built."""
    by_split = read_record(DataPaths(task.study.name, dataset).ids, "data")["durations"]
    scored = (name for split in task.study.datasets[dataset].evaluated for name in by_split[split])
    same = among((video.id for video in videos), scored)
    return [video for video in videos if video.id not in same]


def _require_same_space(dataset: str, width: int, extractors: Extractors) -> None:
    expected = (
        extractors._scene_vectors(["a"], extractors.embed_text(["a"])).shape[1] if extractors.embeds_frames else None
    )
    if expected != width:
        raise InputError(
            f"datasets.{dataset}.streams.words holds frame embeddings {width} wide. Set extractors.words to the "
            "vision-language model that made them, or give a list of words for each row."
        )


def embed_stream(task: Task, dataset: str, stream: str) -> None:
    """Its words stand apart from the captions', so that adding a stream retrains nothing."""
    folder, videos_with = track_folder(task.study, dataset, stream), Counter[str]()
    for video in read_split(task.input.training)[0]:
        rows = read_track(feature_path(folder, video.id)).words or []
        videos_with.update(sorted({word for row in rows for word in row}))
    words = sorted(word for word, count in videos_with.most_common(_MOST_WORDS) if count >= _FEWEST_VIDEOS)
    if not words:
        raise InputError(
            f"datasets.{dataset}.streams.{stream}: no word stands in two training videos. Check its source."
        )
    write_stream_words(task.output.words, words, build_extractors(task.study.extractors).embed_text(words))
