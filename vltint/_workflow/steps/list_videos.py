"""Finds and fingerprints each annotated video's files. The list stands in DVC for the videos themselves."""

from typing import Any

from vltint._base import fingerprints
from vltint._base.errors import a_few
from vltint._base.files import read_record, write_record
from vltint._base.layout import DataPaths
from vltint._workflow.identities import file_names
from vltint._workflow.job import Task
from vltint._workflow.locations import media_folders
from vltint.config.streams import SUFFIXES
from vltint.data.folders import (
    expected_path,
    list_files,
    match_files,
    near_miss,
    near_video,
    require_coverage,
    require_folder,
)


def list_videos(task: Task, dataset: str) -> None:
    settings, paths = task.study.datasets[dataset], DataPaths(task.study.name, dataset)
    folders = media_folders(paths, settings)
    available = {}
    for role, (folder, suffixes) in folders.items():
        require_folder(folder)
        available[role] = list_files(folder, suffixes)

    videos: dict[str, dict[str, Any]] = {}
    lacking: dict[str, str] = {}
    by_split, name_of = read_record(task.input.ids, "data")["durations"], file_names(task.study.name)
    for split, durations in by_split.items():
        matches = {role: match_files(durations, available[role], folders[role][1]) for role in folders}
        for name, duration in durations.items():
            files, contents = {}, {}
            for role, (folder, _) in folders.items():
                candidates = matches[role].get(name, [])
                copies = {name_of(folder / file) for file in candidates}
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
                    "source": fingerprints.of_value([contents, annotated]),
                }
        in_split = {name: lacking[name] for name in durations if name in lacking}
        expected = " and ".join(expected_path(*place) for place in folders.values())
        if in_split and settings.features and settings.features.kind == "generic":
            folder = folders["environment"][0]
            expected += near_miss(next(iter(in_split)), folder, list_files(folder, SUFFIXES))
        if (absent := [name for name in in_split if in_split[name] == "no file"]) and "video" in folders:
            expected += near_video(absent[0], folders["video"][0])
        require_coverage(split, len(durations), in_split, settings.min_coverage, expected)
    write_record(task.output.listing, "data", {"videos": videos, "lacking": lacking})
