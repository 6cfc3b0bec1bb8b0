"""Finds and fingerprints each annotated video's files. The list stands in DVC for the videos themselves."""

import logging
from typing import Any

from vltint import _fingerprints
from vltint._errors import a_few
from vltint._files import read_record, write_record
from vltint._layout import DataPaths
from vltint._workflow import digests
from vltint._workflow.job import Task
from vltint._workflow.locations import media_folders
from vltint._workflow.migration.hashes import earlier_hashes
from vltint.config.data import TRAIN
from vltint.config.streams import SUFFIXES
from vltint.data.fields import match_ids
from vltint.data.fields import without_extension as bare
from vltint.data.folders import expected_path, list_files, match_files, near_miss, require_coverage, require_folder

logger = logging.getLogger(__name__)


def run(task: Task, dataset: str) -> None:
    settings, paths = task.study.datasets[dataset], DataPaths(task.study.name, dataset)
    folders = media_folders(paths, settings)
    available = {}
    for role, (folder, suffixes) in folders.items():
        require_folder(folder)
        available[role] = list_files(folder, suffixes)

    videos: dict[str, dict[str, Any]] = {}
    lacking: dict[str, str] = {}
    by_split, earlier = read_record(paths.ids, "data")["durations"], earlier_hashes(task.study, dataset)
    for split, durations in by_split.items():
        matches = {role: match_files(durations, available[role], folders[role][1]) for role in folders}
        for name, duration in durations.items():
            files, contents = {}, {}
            for role, (folder, _) in folders.items():
                candidates = matches[role].get(name, [])
                hashes = (digests.of_file(folder / file) for file in candidates)
                copies = {whole and earlier.get(whole, whole[:20]) for whole in hashes}
                if not copies:
                    lacking[name] = "no file" if len(folders) == 1 else f"no file for {role}"
                elif len(copies) > 1:
                    lacking[name] = f"several different files have its name: {a_few(candidates)}"
                elif copies == {None}:
                    lacking[name] = "its file cannot be read"
                else:
                    files[role], contents[role] = candidates[0], copies.pop()
            if name not in lacking:
                # Imported features take their duration from the annotations.
                annotated = duration if settings.features else None
                videos[name] = {
                    "files": files,
                    "duration": annotated,
                    "source": _fingerprints.of_value([contents, annotated]),
                }
        in_split = {name: lacking[name] for name in durations if name in lacking}
        expected = " and ".join(expected_path(*place) for place in folders.values())
        if in_split and settings.features and settings.features.kind == "generic":
            folder = folders["environment"][0]
            expected += near_miss(next(iter(in_split)), folder, list_files(folder, SUFFIXES))
        require_coverage(split, len(durations), in_split, settings.min_coverage, expected)
    _warn_of_twins(dataset, by_split, videos)
    write_record(paths.listing, "data", {"videos": videos, "lacking": lacking})


def _warn_of_twins(dataset: str, by_split: dict[str, Any], videos: dict[str, dict[str, Any]]) -> None:
    """The annotations show one id in two splits. Only the files show one video under two ids."""
    trained = {videos[name]["source"]: name for name in by_split[TRAIN] if name in videos}
    for split, names in by_split.items():
        others = (name for name in names if name in videos and name not in by_split[TRAIN])
        pairs = {name: trained[videos[name]["source"]] for name in others if videos[name]["source"] in trained}
        if twins := [f"{a} = {b}" for a, b in pairs.items() if not match_ids([bare(a)], [bare(b)])]:
            logger.warning(
                "%s: %d videos are in both %s and %s under other names, which inflates its scores: %s.",
                *(dataset, len(twins), TRAIN, split, a_few(twins)),
            )
