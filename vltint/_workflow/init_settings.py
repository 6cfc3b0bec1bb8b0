"""The settings that `vltint init` chooses for the user's data."""

import logging
import math
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from vltint._workflow.init_streams import survey
from vltint.config.base import STREAMS
from vltint.config.data import TRAIN
from vltint.config.merging import merged
from vltint.config.shipped import shipped
from vltint.config.streams import StreamSettings
from vltint.data.annotations import read_annotations, require_events
from vltint.data.events import Video
from vltint.data.fields import VIDEO_SUFFIXES
from vltint.data.folders import expected_path, list_files, match_files, require_coverage, require_folder
from vltint.data.units import require_seconds
from vltint.data.video import UnusableVideo, VideoFile

logger = logging.getLogger(__name__)

_VIDEOS_PER_SHARD, _VIDEOS_PROBED = 300, 12
_FEWEST_STEPS, _MOST_EPOCHS = 300, 60  # few videos make short epochs, so they get more of them


def settings_for(
    folder: Path,
    videos: Path | None,
    splits: Mapping[str, Path],
    extractors: str | None,
    min_coverage: float | None,
    streams: Mapping[str, StreamSettings],
) -> dict[str, Any]:
    at_least = 0.5 if min_coverage is None else min_coverage
    if videos:
        require_folder(videos)
    files, found = list_files(videos, VIDEO_SUFFIXES) if videos else [], {}
    for split, path in splits.items():
        annotations = read_annotations(path, split)
        require_events(path, annotations)
        if videos is None:
            found[split] = list(annotations.videos.values())
            continue
        matched = match_files(annotations.videos, files, VIDEO_SUFFIXES)
        lacking = {name: "no file" for name in annotations.videos if name not in matched}
        require_coverage(split, len(annotations.videos), lacking, at_least, expected_path(videos, VIDEO_SUFFIXES))
        found[split] = [annotations.videos[name] for name in matched]
        require_seconds(found[split], _some_lengths(videos, matched), str(path))
        logger.info("%s: %d of %d videos found", split, len(matched), len(annotations.videos))

    surveyed = {name: survey(name, settings, found, at_least) for name, settings in streams.items()}
    # With imported features, extractors give only the text vectors, and the words that go with frame embeddings.
    sees = videos or ("words" in surveyed and surveyed["words"].is_numeric)
    extractors = extractors or ("siglip" if sees else "light" if streams else "pixels")
    training = [video for video in found[TRAIN] if video.events]
    counts = sorted(len(video.events) for video in training) or [1]
    dataset = {
        **({"videos": _portable(videos, folder)} if videos else {}),
        **({"streams": {name: _written(each.settings, folder) for name, each in surveyed.items()}} if streams else {}),
        "splits": {split: _portable(path, folder) for split, path in splits.items()},
        "max_events": min(max(counts[int(0.95 * len(counts))], 6), 24),
        "shards": min(math.ceil(sum(map(len, found.values())) / _VIDEOS_PER_SHARD), 64),
    } | ({} if min_coverage is None else {"min_coverage": min_coverage})
    snippets = {"snippets": 100 if extractors == "paper" else _snippets(training)}
    settings = {
        "study": "custom",
        "datasets": {"custom": dataset},
        "extractors": {"name": extractors} | ({} if "environment" in streams else snippets),
        "variants": ["vltint"],
        "seeds": [0],
        **_size(sum(counts), len(counts)),
    }
    read = [*(STREAMS if videos else ()), *(name for name in streams if name != "detector_words")]
    return merged(settings, {"model": {"streams": read}} if streams else {})


def _some_lengths(folder: Path, files: Mapping[str, list[str]]) -> dict[str, float]:
    """Enough to find a wrong unit before extraction, after which every video is checked."""
    lengths = {}
    for name in list(files)[:: math.ceil(len(files) / _VIDEOS_PROBED)]:
        with suppress(UnusableVideo):  # the run reports it
            lengths[name] = VideoFile(folder / files[name][0]).duration
    return lengths


def _written(stream: StreamSettings, folder: Path) -> Any:
    files = [_portable(Path(file).expanduser(), folder) for file in stream.files]
    others = stream.model_dump(exclude={"files"}, exclude_defaults=True)
    named = files if len(files) > 1 else files[0]
    return {"files": named, **others} if others else named


def _size(events: int, videos: int) -> dict[str, Any]:
    size = next((settings for limit, settings in shipped("sizes").items() if events <= int(limit)), None)
    if size is None:
        return {}
    training = size["training"]
    enough = math.ceil(_FEWEST_STEPS / math.ceil(videos / training["batch_size"]))
    return size | {"training": training | {"epochs": max(training["epochs"], min(enough, _MOST_EPOCHS))}}


def _snippets(videos: Sequence[Video]) -> int:
    """About four to an event, since each costs a CPU a pass of the detector."""
    return min(max(round(4 * statistics.median([len(video.events) for video in videos] or [1])), 8), 100)


def _portable(path: Path, folder: Path) -> str:
    """Relative if inside the workspace, so that the two can move together."""
    path, folder = path.absolute().parent.resolve() / path.name, folder.resolve()
    return f"./{path.relative_to(folder)}" if path.is_relative_to(folder) else str(path)
