"""The settings that `vltint init` chooses for the user's data."""

import logging
import math
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError, UnusableVideo
from vltint._workflow.init_streams import require_source, survey
from vltint.config.base import STREAMS
from vltint.config.data import TRAIN
from vltint.config.language import ZeroShotOptions
from vltint.config.merging import merged
from vltint.config.names import PRETRAINED_LM, ZERO_SHOT
from vltint.config.shipped import shipped, study_settings
from vltint.config.streams import StreamSettings
from vltint.data.annotations import read_annotations, require_events
from vltint.data.events import Video
from vltint.data.fields import VIDEO_SUFFIXES
from vltint.data.folders import expected_path, list_files, match_files, near_video, require_coverage, require_folder
from vltint.data.units import require_seconds

logger = logging.getLogger(__name__)

_VIDEOS_PER_SHARD, _VIDEOS_PROBED = 300, 12
_FEWEST_FOR_HOLDOUT, _HOLDOUT = 1000, 0.05
_FEWEST_STEPS, _MOST_EPOCHS = 300, 60  # few videos make short epochs, so they get more of them


def settings_for(
    folder: Path,
    videos: Path | None,
    splits: Mapping[str, Path],
    extractors: str | None,
    min_coverage: float | None,
    streams: Mapping[str, StreamSettings],
    variants: Sequence[str],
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
        expected = expected_path(videos, VIDEO_SUFFIXES) + (near_video(next(iter(lacking)), videos) if lacking else "")
        require_coverage(split, len(annotations.videos), lacking, at_least, expected)
        found[split] = [annotations.videos[name] for name in matched]
        require_seconds(found[split], _some_lengths(videos, matched), str(path))
        logger.info("%s: %d of %d videos found", split, len(matched), len(annotations.videos))

    has_environment = bool(videos) or "environment" in streams
    surveyed = {name: survey(name, settings, found, at_least, has_environment) for name, settings in streams.items()}
    # With imported features, extractors give only the text vectors, and the words that go with frame embeddings.
    sees = videos or ("words" in surveyed and surveyed["words"].is_numeric)
    extractors = extractors or ("siglip" if sees else "light" if streams else "pixels")
    training = [video for video in found[TRAIN] if video.events]
    counts = sorted(len(video.events) for video in training) or [1]
    dataset: dict[str, Any] = {
        **({"videos": _portable(videos, folder)} if videos else {}),
        **({"streams": {name: _written(each.settings, folder) for name, each in surveyed.items()}} if streams else {}),
        "splits": {split: _portable(path, folder) for split, path in splits.items()},
        "max_events": min(max(counts[int(0.95 * len(counts))], 6), 24),
        "shards": min(math.ceil(sum(map(len, found.values())) / _VIDEOS_PER_SHARD), 64),
    } | ({} if min_coverage is None else {"min_coverage": min_coverage})
    if "test" not in splits and len(training) >= _FEWEST_FOR_HOLDOUT:  # so that the split to report picks nothing
        dataset["holdout"] = _HOLDOUT
    is_words = streams and not (has_environment or any(each.is_numeric for each in surveyed.values()))
    snippets = {"snippets": 100 if extractors == "paper" else _snippets(training)}
    settings = {
        "study": "custom",
        "datasets": {"custom": dataset},
        "extractors": {"name": extractors} | ({} if "environment" in streams else snippets),
        "variants": ["vltint"],
        "seeds": [0],
        **_size("words" if is_words else "video", sum(counts), len(counts)),
    }
    read = [*(STREAMS if videos else ()), *(name for name in streams if name != "detector_words")]
    settings = merged(settings, {"model": {"streams": read}} if streams else {})
    # The baselines read the environment alone, so without one they read what there is.
    baselines = [name for name in variants if streams and not has_environment and _reads_environment_alone(name)]
    changed = {name: {"model": {"streams": list(read)}} for name in baselines}
    if PRETRAINED_LM in variants:
        from vltint._workflow.init_language import language_settings  # which imports torch

        held_out = round(dataset.get("holdout", 0) * sum(counts))
        scored = sum(len(video.events) for split in found if split != TRAIN for video in found[split])
        changed[PRETRAINED_LM] = language_settings(sum(counts) - held_out, scored + held_out)
    if ZERO_SHOT in variants:
        from vltint._workflow.init_language import cpu_precision

        settings["systems"] = {ZERO_SHOT: {"options": {"name": ZeroShotOptions().name, **cpu_precision()}}}
    return settings | ({"variant_settings": changed} if changed else {})


def sources_for(folder: Path, study: str, videos: Path | None, streams: Mapping[str, StreamSettings]) -> dict[str, Any]:
    """The user's videos and streams, for the data set of a shipped study."""
    datasets = study_settings(study, folder / "params.yaml").get("datasets", {})
    if len(names := [name for name, each in datasets.items() if each]) != 1:
        raise InputError(f"The study '{study}' has {len(names)} data sets. Name their files in its params.yaml.")
    if videos and not videos.exists():
        raise InputError(f"--videos: there is nothing at {videos.absolute()}.")
    sources: dict[str, Any] = {"videos": _portable(videos, folder)} if videos else {}
    for name, stream in streams.items():
        require_source(name, stream)
        sources.setdefault("streams", {})[name] = _written(stream, folder)
    return {"datasets": {names[0]: sources}}


def _reads_environment_alone(variant: str) -> bool:
    return shipped("variants").get(variant, {}).get("model", {}).get("streams") == ["environment"] and variant != "env"


def _some_lengths(folder: Path, files: Mapping[str, list[str]]) -> dict[str, float]:
    """Enough to find a wrong unit before extraction, after which every video is checked."""
    from vltint.data.video import VideoFile  # slow to import, and planning imports this module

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


def _size(kind: str, events: int, videos: int) -> dict[str, Any]:
    size = next((settings for limit, settings in shipped("sizes")[kind].items() if events <= int(limit)), None)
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
