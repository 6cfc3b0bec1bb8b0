"""The user's folders as dependencies of DVC's `features` stage.

DVC follows a link to a folder only where that link is itself a dependency, so dvc.yaml needs one for each folder.
"""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from vltint._base.layout import STATE
from vltint._study.study import Study
from vltint._workflow import locations
from vltint.config.yaml_file import read_yaml

logger = logging.getLogger(__name__)

_DVC_FILE, _FIRST_LINK = Path("dvc.yaml"), (STATE / "own/videos").as_posix()


def watch_folders(study: Study, others: Iterable[Path] = ()) -> tuple[list[Path], list[Path]]:
    """Adds to dvc.yaml what it lacks. Returns the folders that DVC can read, and the links that dvc.yaml lists.

    None is ever taken out, since DVC has read the file by the time that its first stage runs.
    """
    sources = (each.path for each in locations.data_sources(study) if each.suffixes and each.is_present)
    folders = dict.fromkeys([*sources, *others])
    watched = [folder for folder in folders if _suits_dvc(folder)]
    stage = (read_yaml(_DVC_FILE).get("stages") or {}).get("features", {}) if _DVC_FILE.exists() else {}
    links = [name for name in stage.get("deps", ()) if name.startswith(_FIRST_LINK)]
    added = [f"{_FIRST_LINK}{number + 1}" for number in range(len(links), len(watched))] if links else []
    unwatched = [folder for folder in folders if folder not in watched and links and not stage.get("always_changed")]
    if added or unwatched:
        from dvc.utils.serialize import modify_yaml  # slow to import; keeps comments

        with modify_yaml(_DVC_FILE) as content:
            content["stages"]["features"]["deps"] += added
            content["stages"]["features"].update({"always_changed": True} if unwatched else {})
    if added:
        logger.info("dvc.yaml now watches %d folders of yours. The next 'dvc repro' records them.", len(watched))
    for folder in unwatched:
        logger.info("DVC cannot watch %s, so dvc.yaml now has it enter the stage 'features' every time.", folder)
    return watched, [Path(name) for name in (*links, *added)]


def _suits_dvc(folder: Path) -> bool:
    """DVC passes over a linked subfolder. It stops at a broken link, and at the .dvcignore of a workspace."""
    for root, folders, names in os.walk(folder):
        if ".dvcignore" in names or any(Path(root, name).is_symlink() for name in folders):
            return False
        if not all(os.access(Path(root, name), os.R_OK) for name in names):
            return False
    return True
