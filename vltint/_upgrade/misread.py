"""Results that an earlier release got wrong. Each is found by reading its sources again, and only those are redone."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError, a_few
from vltint._base.files import open_arrays, read_record
from vltint._base.layout import DataPaths
from vltint._base.progress import bar
from vltint._study.study import Study
from vltint._upgrade.files import add_aliases, aliases_of, by_samples
from vltint._upgrade.receipts import has_receipts
from vltint._upgrade.step import Step, make_stale
from vltint._workflow import kept, locations
from vltint._workflow.overlap import scored_training_videos
from vltint.config.data import TRAIN
from vltint.data.annotations import references_of
from vltint.data.archives import group_parts
from vltint.data.folders import list_files, match_files
from vltint.data.splits import read_split
from vltint.features.store import feature_path

MISREAD = "misread by an earlier release"
_TOLERANCE = 1e-3  # seconds
_FIRST_PACKETS = 64  # among which the first picture to be shown lies


def overlaps(study: Study) -> Iterator[Step]:
    for name in study.datasets:
        paths = DataPaths(study.name, name)
        try:
            leaked = scored_training_videos(study, name).keys() & {v.id for v in read_split(paths.usable(TRAIN))[0]}
        except InputError:  # the data set is not built, or not for these settings, so its index is made anyway
            continue
        if leaked:
            description = (
                f"Train {name}'s models again without the videos that are also scored: {a_few(sorted(leaked))}."
            )
            yield Step(description, partial(make_stale, paths.index, "trained on scored videos"))


def annotations(study: Study) -> Iterator[Step]:
    """Earlier releases took the first of several readings, and repeated the lines of rolling subtitles.

    Version 0.1 also joined a table's rows in the file's order, and several annotators' as one paragraph.
    """
    for name, dataset in study.datasets.items():
        paths = DataPaths(study.name, name)
        files = [locations.annotation_file(paths, dataset, file) for each in dataset.splits.values() for file in each]
        stored = map(paths.annotations, dataset.splits)
        if all(map(Path.exists, (*files, *stored))) and _differ(study, name):
            description = f"Read {name}'s annotations again, since they no longer read as they are stored."
            yield Step(description, partial(make_stale, paths.ids, MISREAD))


def _differ(study: Study, dataset: str) -> bool:
    from vltint._workflow.steps.read_annotations import read_splits  # slow to import

    try:
        for split, files in read_splits(study, dataset, keeps_copies=False).items():
            stored, references = read_split(DataPaths(study.name, dataset).annotations(split))
            events = {name: video.events for name, video in files[0].videos.items()}
            if {v.id: v.events for v in stored} != events or (split != TRAIN and references != references_of(files)):
                return True
    except InputError:  # which the job will report
        return True
    return False


def videos(study: Study) -> Iterator[Step]:
    """Once for each data set, when its files are on this machine."""
    for name in study.datasets:
        paths = DataPaths(study.name, name)
        if not has_receipts(study.name, name) or name in aliases_of(study.name)["checked"]:
            continue
        is_at_hand = study.extracts(name) and all(source.is_present for source in locations.media(study, name))
        if is_at_hand and paths.listing.exists():
            yield from _check_videos(study, name, paths)


def _check_videos(study: Study, name: str, paths: DataPaths) -> Iterator[Step]:
    dataset, listing = study.datasets[name], read_record(paths.listing, "data")
    folders = locations.media_folders(paths, dataset)
    if not dataset.features:
        folder, suffixes = folders["video"]
        files = locations.video_files(study, name)
        checked = bar(files, f"check {name}", "video")
        if wrong := [video for video in checked if _is_misread(files[video], feature_path(paths.features, video))]:
            description = (
                f"Extract again the videos of {name} whose times version 0.1 misread: {len(wrong)}, {a_few(wrong)}."
            )
            yield Step(description, partial(delete_features, [feature_path(paths.features, video) for video in wrong]))
        for shard in (each for each in map(paths.shard, range(dataset.shards)) if each.exists()):
            if refused := [
                video for video in read_record(shard, "data")["unusable"] if video in files and _opens(files[video])
            ]:
                yield Step(f"Try the refused videos again: {a_few(refused)}.", partial(make_stale, shard, MISREAD))
        absent = [video for video, reason in listing["lacking"].items() if reason == "no file"]
        is_partial = bool(absent) and _has_several_archives(study, name)
        if is_partial:
            description = f"Unpack {name}'s archives again, since version 0.1 took only the first."
            yield Step(description, partial(make_stale, paths.raw / "videos", MISREAD))
        if is_partial or match_files(absent, list_files(folder, suffixes), suffixes):
            yield Step(
                f"List {name}'s videos again, with those that were missed.",
                partial(make_stale, paths.listing, MISREAD),
            )
    media = {role: folder for role, (folder, _) in folders.items()}
    yield Step(f"Hash {name}'s files whole.", lambda: add_aliases(study.name, _aliases(paths, listing, media), name))


def _aliases(paths: DataPaths, listing: dict[str, Any], folders: dict[str, Path]) -> dict[str, str]:
    if (noted := paths.root / "earlier-hashes.json").exists():  # by version 0.2
        return read_record(noted, "data")["hashes"]
    files = (
        folders[role] / file
        for entry in listing["videos"].values()
        for role, file in entry["files"].items()
        if role in folders
    )
    return by_samples(*files)


def _has_several_archives(study: Study, name: str) -> bool:
    archives = locations.video_archives(study.datasets[name])
    return all(map(Path.is_file, archives)) and len(group_parts(archives)) > 1


def delete_features(features: list[Path]) -> None:
    kept.forget(*features)
    for path in features:
        path.unlink(missing_ok=True)


def _opens(video: Path) -> bool:
    from vltint.data.video import VideoFile  # slow to import

    try:
        VideoFile(video)
    except InputError:
        return False
    return True


def _is_misread(video: Path, features: Path) -> bool:
    """Version 0.1 counted time from the first picture that it could decode, and on the file's own clock."""
    import av  # slow to import

    from vltint.data.video import VideoFile

    try:
        with open_arrays(features, "features") as (_, fields):
            if fields["code"].startswith("code("):  # a later release made it
                return False
        if abs(VideoFile(video).duration - fields["duration"]) > _TOLERANCE:
            return True
    except InputError:  # extraction deals with a file that is missing or damaged
        return False
    with av.open(str(video.absolute()), metadata_errors="replace") as container:
        packets = [packet for packet in islice(container.demux(video=0), _FIRST_PACKETS) if packet.size]
        stamps = [packet.pts for packet in packets if packet.pts is not None and not packet.is_discard]
        if not packets[0].is_keyframe or container.format.name == "avi" or not stamps:
            return not packets[0].is_keyframe
    with av.open(str(video.absolute()), metadata_errors="replace") as container:
        return next(container.decode(video=0)).pts != min(stamps)
