"""Finding each video's file in a folder."""

import os
import re
import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from vltint._base.errors import InputError, a_few
from vltint.data.fields import USUAL_VIDEO_SUFFIXES, VIDEO_SUFFIXES, inner_id, match_ids, without_extension

T = TypeVar("T")

_PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")


def list_files(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """Relative paths at any depth, through links. Hidden files, such as macOS's `._name`, are left out."""
    found, visited = [], set()
    for root, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(root))
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and os.path.realpath(Path(root, name)) not in visited
        )
        prefix = Path(root).relative_to(folder)
        found += [(prefix / name).as_posix() for name in names if name.lower().endswith(suffixes) and name[0] != "."]
    return sorted(found)


def with_inner_ids(by_name: Mapping[str, list[T]]) -> dict[str, list[T]]:
    """Each file is also found by the id within its name, unless another file has that very name."""
    inner: dict[str, list[T]] = defaultdict(list)
    for name, files in by_name.items():
        inner[inner_id(name)] += [file for file in files if file not in inner[inner_id(name)]]
    return inner | dict(by_name)


def match_files(ids: Iterable[str], files: Collection[str], suffixes: tuple[str, ...]) -> dict[str, list[str]]:
    """The files that could be each id's. An id may give the extension or its path, and may lack or add `v_`."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for file in files:
        path = unicodedata.normalize("NFC", file)
        bare = path[: -next(len(suffix) for suffix in suffixes if path.lower().endswith(suffix))]
        for name in {path, bare, path.rpartition("/")[2], bare.rpartition("/")[2]}:
            by_name[name].append(file)
    by_name = with_inner_ids(by_name)
    ids, whole = list(ids), {unicodedata.normalize("NFC", file): file for file in files}
    found = {name: by_name[spelling] for name, spelling in match_ids(ids, by_name).items()}
    for name in (name for name in ids if name not in found):  # a path from above the folder
        parts = re.split(r"[/\\]", name)
        if tails := [tail for start in range(len(parts)) if (tail := "/".join(parts[start:])) in whole]:
            found[name] = [whole[tails[0]]]
    # A camera's file often lies beside its conversion.
    return {
        name: [file for file in each if file.lower().endswith(USUAL_VIDEO_SUFFIXES)] or each
        for name, each in found.items()
    }


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(
            f"There is no folder at {folder.absolute()}. Correct its path or, if the workflow downloads it, "
            "build the target 'sources'."
        )


def require_coverage(split: str, total: int, lacking: Mapping[str, str], at_least: float, expected: str) -> None:
    """Stops if too many of a split's videos are `lacking`, which maps their ids to the reasons."""
    found = total - len(lacking)
    if not found or found < at_least * total:
        examples = a_few([f"{name} ({reason})" for name, reason in lacking.items()])
        raise InputError(
            f"Only {found} of the {total} videos of '{split}' can be used. Expected {expected}. Lacking: {examples}. "
            "Correct the path, or go on with fewer: lower min_coverage in params.yaml, or init's --min-coverage."
        )


def near_miss(name: str, folder: Path, files: Iterable[str]) -> str:
    """A clause on a feature file whose name holds this id and more, if there is one."""
    for file in files:
        if found := _within(name).search(file):
            pattern = folder / f"{file[: found.start()]}{{id}}{file[found.end() :]}"
            return f". There is {folder / file}: to read such files, give '{pattern}' under 'streams'"
    return ""


def _within(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:v_)?{re.escape(without_extension(name).removeprefix('v_'))}(?![^\W_])")


def near_video(name: str, folder: Path) -> str:
    """A clause on what the folder has of a video that it lacks, if it has anything."""
    pattern = _within(name)
    found = [path for path in map(Path, list_files(folder, ("",))) if pattern.search(path.as_posix())]
    if len(pictures := [path for path in found if path.suffix.lower() in _PICTURES]) > 1:
        place, ending = folder / pictures[0].parent, pictures[0].suffix
        command = f"ffmpeg -framerate RATE -pattern_type glob -i {shlex.quote(f'{place}/*{ending}')} ID.mp4"
        return f". {place} is a folder of pictures, which is not read. Make a video of each, with: {command}"
    if videos := [path for path in found if path.name.lower().endswith(VIDEO_SUFFIXES)]:
        return f". There is {folder / videos[0]}: name each file by its id alone, or as 'Title [id]'"
    return f". There is {folder / found[0]}, which is not read as a video. Features need --features" if found else ""


def expected_path(folder: Path, suffixes: tuple[str, ...]) -> str:
    others = f" (or {', '.join(suffixes[1:])})" if len(suffixes) > 1 else ""
    return f"{folder.absolute()}/<id>{suffixes[0]}{others}, at any depth"
