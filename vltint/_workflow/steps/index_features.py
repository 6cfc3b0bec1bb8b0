"""Joins annotations and features: which videos can be used, why the others cannot, and what the features are."""

import logging
from collections import Counter
from dataclasses import replace
from typing import Any

from vltint._base import fingerprints
from vltint._base.errors import InputError, a_few
from vltint._base.files import read_record, write_record
from vltint._base.layout import DataPaths
from vltint._study.study import Study
from vltint._workflow.job import Task
from vltint._workflow.locations import track_listings
from vltint._workflow.overlap import scored_training_videos
from vltint._workflow.steps.read_annotations import check_times
from vltint.config.data import TRAIN
from vltint.data.events import Video
from vltint.data.folders import require_coverage
from vltint.data.splits import References, read_split, write_split
from vltint.features.imported import USUAL_STEP
from vltint.features.shapes import Shape, doubt_of_axes, odd_widths

logger = logging.getLogger(__name__)

# A duration is reported when it is this far from the annotated one, on both counts.
_DIFFERENT_SECONDS, _DIFFERENT_SHARE = 2.0, 0.05


def index_features(task: Task, dataset: str) -> None:
    settings, paths = task.study.datasets[dataset], DataPaths(task.study.name, dataset)
    extractor, extracted, reasons = _extracted(task.study, dataset)
    kinds, silent = {}, {}
    for stream, files in track_listings(task.study, dataset).items():
        tracks: dict[str, Any] = {}
        for listing in (read_record(file, "data") for file in files):
            reasons, kinds[stream], tracks = listing["lacking"] | reasons, listing["kind"], tracks | listing["videos"]
        reasons = _add_stream(extracted, stream, tracks) | reasons
        silent[stream] = {name for name, track in tracks.items() if track.get("is_silent")}
    extracted = {name: video for name, video in extracted.items() if name not in reasons}

    coverage, usable_ids, also_scored = {}, {}, scored_training_videos(task.study, dataset)
    are_files = settings.is_imported or not task.study.lists_videos(dataset)
    expected = "files of features that can be read" if are_files else "videos that can be decoded"
    for split, annotations, output in zip(settings.all_splits, task.input.annotations, task.output.usable, strict=True):
        videos, references = read_split(annotations)
        if split == TRAIN:
            videos = [replace(video, events=tuple(e for e in video.events if e.sentence)) for video in videos]
        lacking = {v.id: reasons.get(v.id, "it has no events") for v in videos if v.id in reasons or not v.events}
        require_coverage(split, len(videos), lacking, settings.min_coverage, expected)
        left_out = {name: why for name, why in also_scored.items() if split == TRAIN and name not in lacking}
        lacking |= left_out
        if not (usable := [video for video in videos if video.id not in lacking]):
            raise InputError(
                f"Every usable training video of {dataset} is also scored, so none is left to train on. "
                "Give the splits different videos."
            )
        check_times(task.study, dataset, split, usable, {name: each["duration"] for name, each in extracted.items()})
        paragraphs = {
            video.id: references.paragraphs[video.id] for video in usable if video.id in references.paragraphs
        }
        write_split(output, usable, References(paragraphs))
        usable_ids[split] = [video.id for video in usable]
        durations = _different_durations(usable, extracted) if extracted else {}
        coverage[split] = {
            "videos": len(videos),
            "usable": len(usable),
            "lacking": lacking,
            "durations": durations,
        } | ({"also_scored": len(left_out)} if left_out else {})
        if counts := {s: count for s, names in silent.items() if (count := len(names.intersection(usable_ids[split])))}:
            coverage[split]["silent"] = counts
        _warn(paths, split, coverage[split])
    if len(usable_ids[settings.validation]) == 1 and task.study.variants:
        logger.warning("%s: with one validation video CIDEr means nothing, and cannot pick the best epoch.", dataset)

    by_split = {
        split: {
            part: fingerprints.of_value([extracted[n]["fingerprints"][part] for n in names])
            for part in sorted({*task.study.parts, *kinds})
        }
        for split, names in usable_ids.items()
    }
    index = {
        "extractor": extractor,
        "widths": _common_widths(extracted) if extracted else {},
        "fingerprints": by_split,
        "imported_labels": sorted(
            {label for n in usable_ids.get(TRAIN, ()) for label in extracted.get(n, {}).get("labels", ())}
        ),
    }
    if task.study.shows_frames(dataset):
        listed = read_record(paths.listing, "data")["videos"]
        index["videos"] = {
            split: fingerprints.of_value([listed[n]["source"] for n in names]) for split, names in usable_ids.items()
        }
    write_record(task.output.coverage, "data", {"splits": coverage})
    write_record(task.output.index, "data", index | ({"kinds": kinds} if kinds else {}))


def _extracted(study: Study, dataset: str) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
    """What made the feature files, each video's summary, and why the other videos have none."""
    settings, paths = study.datasets[dataset], DataPaths(study.name, dataset)
    if not study.parts:
        lacking = read_record(paths.listing, "data")["lacking"] if study.lists_videos(dataset) else {}
        by_split = read_record(paths.ids, "data")["durations"] if study.tracks_of(dataset) else {}
        annotated = {name: _bare(duration) for split in by_split.values() for name, duration in split.items()}
        return {"name": "none", "snippets": study.extractors.snippets}, annotated, lacking
    if settings.is_streams_alone:
        return {"name": "imported as streams"}, {}, {}
    extracted, reasons = dict[str, Any](), read_record(paths.listing, "data")["lacking"]
    for number in range(settings.shards):
        shard = read_record(paths.shard(number), "data")
        extracted |= shard["videos"]
        reasons |= shard["unusable"]
    if settings.features:
        reasons |= _misshapen(study, dataset, extracted)
        _report_untimed(study, dataset, extracted)
    return shard["extractor"], extracted, reasons


def _bare(duration: float | None) -> dict[str, Any]:
    return {"duration": duration, "fingerprints": {}, "widths": {}}


def _add_stream(extracted: dict[str, Any], stream: str, tracks: dict[str, Any]) -> dict[str, str]:
    """Returns why a video cannot have the stream."""
    untimed = {}
    for name, track in tracks.items():
        if stream == "environment":
            extracted[name] = _bare(track["duration"])
        if video := extracted.get(name):
            if "length" in track and "environment" not in video["fingerprints"]:
                video["duration"] = track["length"]  # as it was decoded for its sound
            if video["duration"] is None and track["duration"] is None and not track.get("is_silent"):
                untimed[name] = f"its annotations have no 'duration' over which to spread its {stream}"
            # The environment counts too, since it gives the snippets that the stream is aligned with.
            content = [track["fingerprint"], video["fingerprints"].get("environment")]
            video["fingerprints"][stream] = fingerprints.of_value(content)
            video["widths"] |= {stream: track["width"]} if track["width"] else {}
            video["labels"] = [*video.get("labels", ()), *track.get("labels", ())]
    return untimed


def _different_durations(videos: list[Video], extracted: dict[str, Any]) -> dict[str, dict[str, float]]:
    different = {}
    for video in videos:
        decoded = extracted[video.id]["duration"] or video.length
        annotated = video.duration or max(decoded, *(event.end for event in video.events))
        if abs(decoded - annotated) > max(_DIFFERENT_SECONDS, _DIFFERENT_SHARE * annotated):
            different[video.id] = {"annotated": annotated, "decoded": decoded}
    return different


def _warn(paths: DataPaths, split: str, coverage: dict[str, Any]) -> None:
    where = f"{paths.dataset} {split}"
    if lacking := [f"{name} ({reason})" for name, reason in coverage["lacking"].items()]:
        logger.warning(
            "%s: going on with %d of %d videos. Left out: %s. All are listed in %s.",
            *(where, coverage["usable"], coverage["videos"], a_few(lacking, 5), paths.coverage),
        )
    if durations := [
        f"{n} ({d['decoded']:.1f} s, annotated {d['annotated']:.1f} s)" for n, d in coverage["durations"].items()
    ]:
        logger.warning(
            "%s: %d videos differ in length from their annotations; events keep their times: %s. All are listed in %s.",
            *(where, len(durations), a_few(durations), paths.coverage),
        )


def _misshapen(study: Study, dataset: str, extracted: dict[str, Any]) -> dict[str, str]:
    imported, listing = study.datasets[dataset].features, DataPaths(study.name, dataset).listing
    assert imported is not None
    files = {name: next(iter(each["files"].values())) for name, each in read_record(listing, "data")["videos"].items()}
    shapes = {
        name: Shape(f"{imported.environment}/{files[name]}", v["rows"], v["widths"]["environment"], v["duration"])
        for name, v in extracted.items()
        if "rows" in v
    }
    if not shapes or imported.kind != "generic":
        return {}
    odd = odd_widths(shapes)
    if not imported.width and (doubt := doubt_of_axes([shape for name, shape in shapes.items() if name not in odd])):
        raise InputError(f"{doubt} If it is right as it is, set datasets.{dataset}.features.width.")
    return odd


def _report_untimed(study: Study, dataset: str, extracted: dict[str, Any]) -> None:
    imported = study.datasets[dataset].features
    if imported and (untimed := [name for name, video in extracted.items() if video.get("lacks_timing")]):
        problem = f"{imported.durations} has no line for {len(untimed)} of {len(extracted)} videos: {a_few(untimed)}."
        if 2 * len(untimed) > len(extracted):
            raise InputError(f"{problem} Is it another data set's? Correct datasets.{dataset}.features.durations.")
        logger.warning("%s Their rows are taken to be %g s apart, as in MART's code.", problem, USUAL_STEP)


def _common_widths(extracted: dict[str, Any]) -> dict[str, int]:
    usual = dict(Counter(tuple(video["widths"].items()) for video in extracted.values()).most_common(1)[0][0])
    for name, video in extracted.items():
        if video["widths"] != usual:
            raise InputError(f"The features of {name} have the widths {video['widths']}; the rest have {usual}.")
    return usual
