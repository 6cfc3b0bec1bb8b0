"""Where a data set's raw files are: the user's own, or those that a job downloads or draws."""

import re
from pathlib import Path

from vltint._config.study import Dataset, Download
from vltint._datasets.folders import VIDEO_SUFFIXES
from vltint._layout import DataPaths

_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.[\w.-]+)?)$", re.IGNORECASE)
_MART_ENDINGS = ("_resnet.npy", "_bn.npy")


def annotation_file(paths: DataPaths, dataset: Dataset, name: str) -> Path:
    if dataset.synthetic or name in annotation_downloads(dataset):
        return paths.raw / name
    return Path(dataset.annotations or ".").expanduser() / Path(name).expanduser()


def annotation_downloads(dataset: Dataset) -> dict[str, Download]:
    names = [] if dataset.annotations else [name for names in dataset.splits.values() for name in names]
    return {name: dataset.downloads[name] for name in names if name in dataset.downloads}


def video_archives(dataset: Dataset) -> list[Path]:
    """The parts of the user's own archive, if `videos` names one."""
    given = [Path(name).expanduser() for name in dataset.videos or ()]
    return given if len(given) > 1 or (given and _ARCHIVE.search(given[0].name) and not given[0].is_dir()) else []


def media_folders(paths: DataPaths, dataset: Dataset) -> dict[str, tuple[Path, tuple[str, ...]]]:
    """The files that make up one video: each one's role, folder and possible endings."""
    if features := dataset.features:
        if features.kind == "mart":
            return {ending: (Path(features.environment).expanduser(), (ending,)) for ending in _MART_ENDINGS}
        ending = ".json" if features.kind == "vltint" else ".npy"
        return {part: (Path(folder).expanduser(), (ending,)) for part, folder in features.folders.items()}
    if dataset.videos and not video_archives(dataset):
        return {"video": (Path(dataset.videos[0]).expanduser(), VIDEO_SUFFIXES)}
    return {"video": (paths.raw / "videos", VIDEO_SUFFIXES)}
