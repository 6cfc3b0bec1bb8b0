"""A workspace: a folder with params.yaml, ready for the workflow and for DVC."""

import logging
import math
import shutil
import statistics
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from vltint._config.load import SHIPPED, merged, resolve_study
from vltint._config.study import TRAIN
from vltint._datasets.annotations import read_annotations, require_events
from vltint._datasets.folders import (
    VIDEO_SUFFIXES,
    expected_path,
    list_files,
    match_files,
    require_coverage,
    require_folder,
)
from vltint._errors import InputError
from vltint._files import FORMATS, write_bytes, write_text
from vltint._records import Video

logger = logging.getLogger(__name__)

_IGNORED = [
    "/data/*/",
    "/results/*/",
    "/raw/",
    "/logs/",
    "/.vltint/",
    "/.snakemake/",
    "/mlflow.db*",
    "/mlruns/",
    "__pycache__/",
]
_HEADER = "# Any setting here overrides the study's own. Build it with `vltint run .` or `dvc repro`.\n"
_VIDEOS_PER_SHARD = 300
# Up to this many training events, this size of model. Beyond the last, the paper's.
_SIZES: dict[int, dict[str, Any]] = {
    3000: {
        "model": {"width": 128, "heads": 4, "feed_forward": 128, "layers": 2},
        "training": {"epochs": 20, "batch_size": 8, "learning_rate": 1e-3},
        # At full weight, a small model spends half of its few epochs on this term before its captions improve.
        "loss": {"contrastive_weight": 0.25},
    },
    8000: {
        "model": {"width": 384, "heads": 6, "feed_forward": 384, "layers": 2},
        "training": {"epochs": 30, "batch_size": 8, "learning_rate": 3e-4},
    },
}


def create_workspace(
    folder: Path,
    videos: Path | None,
    splits: Mapping[str, Path],
    extractors: str | None,
    snippets: int | None,
    variants: Sequence[str],
    min_coverage: float | None,
) -> None:
    for name in ("params.yaml", "dvc.yaml"):
        if (folder / name).exists():
            raise InputError(f"{folder / name} already exists, and is left as it is. Edit it, or choose a new folder.")
    params: dict[str, Any] = {"format": FORMATS["settings"], "study": "sample"}
    if videos is not None:
        params |= _own_data(folder, videos, splits, extractors or "light", min_coverage)
    chosen = {key: value for key, value in (("name", extractors), ("snippets", snippets)) if value is not None}
    params = merged(
        params,
        ({"extractors": chosen} if chosen else {}) | ({"variants": list(variants)} if variants else {}),
    )
    resolve_study(params, folder / "params.yaml")

    if set("{}") & set(str(folder.absolute())):
        logger.warning("DVC fails in a folder with braces in its path, such as %s. vltint run works there.", folder)
    folder.mkdir(parents=True, exist_ok=True)
    _set_up_versioning(folder)
    write_text(
        folder / "params.yaml",
        _HEADER + yaml.safe_dump(params, sort_keys=False, allow_unicode=True, width=1000),
    )


def _own_data(
    folder: Path, videos: Path, splits: Mapping[str, Path], extractors: str, min_coverage: float | None
) -> dict[str, Any]:
    require_folder(videos)
    files, found = list_files(videos, VIDEO_SUFFIXES), {}
    for split, path in splits.items():
        annotations = read_annotations(path, split)
        require_events(path, annotations)
        matched = match_files(annotations.videos, files, VIDEO_SUFFIXES)
        lacking = {name: "no file" for name in annotations.videos if name not in matched}
        at_least = 0.5 if min_coverage is None else min_coverage
        require_coverage(split, len(annotations.videos), lacking, at_least, expected_path(videos, VIDEO_SUFFIXES))
        found[split] = [annotations.videos[name] for name in matched]
        logger.info("%s: %d of %d videos found", split, len(matched), len(annotations.videos))

    training = [video for video in found[TRAIN] if video.events]
    counts = sorted(len(video.events) for video in training) or [1]
    dataset = {
        "videos": _portable(videos, folder),
        "splits": {split: _portable(path, folder) for split, path in splits.items()},
        "max_events": min(max(counts[int(0.95 * len(counts))], 6), 24),
        "shards": min(math.ceil(sum(map(len, found.values())) / _VIDEOS_PER_SHARD), 64),
    } | ({} if min_coverage is None else {"min_coverage": min_coverage})
    return {
        "study": "custom",
        "datasets": {"custom": dataset},
        "extractors": {"name": extractors, "snippets": 100 if extractors == "paper" else _snippets(training)},
        "variants": ["vltint"],
        "seeds": [0],
        **next((settings for limit, settings in _SIZES.items() if sum(counts) <= limit), {}),
    }


def _snippets(videos: Sequence[Video]) -> int:
    """About four to an event, since each costs a CPU a pass of the detector."""
    return min(max(round(4 * statistics.median([len(video.events) for video in videos] or [1])), 8), 100)


def _portable(path: Path, folder: Path) -> str:
    """Relative if inside the workspace, so that the two can move together."""
    path, folder = path.absolute().parent.resolve() / path.name, folder.resolve()
    return f"./{path.relative_to(folder)}" if path.is_relative_to(folder) else str(path)


def _set_up_versioning(folder: Path) -> None:
    has_git = shutil.which("git") is not None
    # Status 1 means that a repository holds the folder and would track it.
    if (
        has_git
        and subprocess.run(
            ["git", "check-ignore", "-q", "params.yaml"], cwd=folder, capture_output=True, check=False
        ).returncode
        != 1
    ):
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    shutil.copyfile(SHIPPED / "dvc.yaml", folder / "dvc.yaml")
    _add_lines(folder / ".gitignore", _IGNORED)
    _add_lines(folder / ".dvcignore", [".*.partial"])
    _add_lines(folder / ".dvc/.gitignore", ["/config.local", "/tmp", "/cache"])
    if not (folder / ".dvc/config").exists():
        options = ["analytics = false", "check_update = false"] + ([] if has_git else ["no_scm = true"])
        _add_lines(folder / ".dvc/config", ["[core]", *(f"    {option}" for option in options)])


def _add_lines(path: Path, lines: list[str]) -> None:
    existing = path.read_bytes().splitlines() if path.exists() else []
    write_bytes(
        path,
        b"".join(line + b"\n" for line in existing + [n for n in map(str.encode, lines) if n not in existing]),
    )
