"""The vocabulary of a stream of words. It stands apart from the captions', so that adding one retrains nothing."""

from collections import Counter

from vltint._base.errors import InputError
from vltint._base.layout import DataPaths
from vltint._workflow.job import Task
from vltint.config.data import TRAIN
from vltint.data.splits import read_split
from vltint.features.presets import build_extractors
from vltint.features.store import feature_path
from vltint.features.streams.track import read_track
from vltint.features.text_store import write_stream_words

_FEWEST_VIDEOS, _MOST_WORDS = 2, 20_000


def run(task: Task, dataset: str, stream: str) -> None:
    paths, videos_with = DataPaths(task.study.name, dataset), Counter[str]()
    for video in read_split(paths.usable(TRAIN))[0]:
        rows = read_track(feature_path(paths.stream(stream), video.id)).words or []
        videos_with.update(sorted({word for row in rows for word in row}))
    words = sorted(word for word, count in videos_with.most_common(_MOST_WORDS) if count >= _FEWEST_VIDEOS)
    if not words:
        raise InputError(
            f"datasets.{dataset}.streams.{stream}: no word stands in two training videos. Check its files."
        )
    write_stream_words(paths.stream_words(stream), words, build_extractors(task.study.extractors).embed_text(words))
