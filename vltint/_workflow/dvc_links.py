"""What each DVC stage depends on, under the fixed names that dvc.yaml lists.

The package may be installed anywhere, and params.yaml says where the user's files are. So they are linked into
.vltint/: the package as code/<stage>, with the files that the stage never runs ignored, and the rest in own/<stage>.
"""

import logging
import os
import shutil
from itertools import zip_longest
from pathlib import Path

from vltint._base.files import write_text
from vltint._base.layout import PARAMS, STATE, ModelPaths
from vltint._study.datasets import dataset_file
from vltint._study.definitions import place_in_study
from vltint._study.study import Study
from vltint._workflow import locations
from vltint._workflow.checks import check_starts
from vltint._workflow.code.param import source_files
from vltint._workflow.code.sources import PACKAGE
from vltint._workflow.code.users import data_folders, users_modules
from vltint._workflow.dvc_folders import watch_folders
from vltint._workflow.identities import language_folders
from vltint._workflow.steps import STEPS
from vltint.config.shipped import CITATIONS, SHIPPED, shipped, shipped_files
from vltint.config.yaml_file import read_yaml
from vltint.features.class_names import IMPORTER_CLASS, extractors_class_name
from vltint.features.identity import local_files, model_files

logger = logging.getLogger(__name__)

_CODE, _FILES = STATE / "code", STATE / "own"


def link(study: Study) -> None:
    """DVC's first stage."""
    check_starts(study)
    given = read_yaml(PARAMS)  # DVC refuses a stage if this lacks a section that dvc.yaml names
    if lacking := [name for name in shipped("blank_params") if name not in given]:
        _add_blank_sections(lacking)
    _link(study)


def repair(study: Study) -> None:
    """A run mends the links too, since DVC stops at one whose file has been moved or deleted."""
    if _CODE.exists():
        _link(study)


def _add_blank_sections(names: list[str]) -> None:
    from dvc.utils.serialize import modify_yaml  # slow to import; keeps comments, as for `dvc exp run -S`

    with modify_yaml(PARAMS) as params:
        params.update(dict.fromkeys(names))
    logger.info("Added blank sections to %s for DVC, which change no setting: %s.", PARAMS, ", ".join(names))


def _link(study: Study) -> None:
    classes = {
        "features": [extractors_class_name(study.extractors), IMPORTER_CLASS],
        "models": [name for variant in study.variants for name in study.classes_to_train(variant)],
        "reports": [*(row.system for row in study.rows.values()), *(each.metric for each in study.metrics.values())],
    }
    code = {
        stage: {file for name, step in STEPS.items() if step.stage == stage for file in source_files(name, *loaded)}
        for stage, loaded in classes.items()
    }
    code["reports"] |= {*code["models"], *PACKAGE.rglob("*")}
    ignored = ["__pycache__", "_shipped"]
    for stage, files in code.items():
        _point(_CODE / stage, PACKAGE)
        unused = [path for path in PACKAGE.rglob("*.*") if path not in files and "__pycache__" not in path.parts]
        ignored += [f"/{stage}/{path.relative_to(PACKAGE).as_posix()}" for path in sorted(unused)]
    write_text(_CODE / ".dvcignore", "\n".join(ignored) + "\n")

    shared = [
        *shipped_files("studies").values(),
        *(dataset_file(d.extends) for d in study.datasets.values() if d.extends),
    ]
    given = [source.path for source in locations.system_files(study).values()]
    networks = [file for folder in language_folders(study).values() for file in model_files(folder)]
    files_of = {
        "features": [*_rules("common", "data", "features"), *_single_files(study)],
        "models": [*_rules("common", "train"), SHIPPED / "workflow/variants.yaml", *_starts(study), *networks],
        "reports": [*_rules("*"), SHIPPED / "workflow/tables.yaml", CITATIONS, Path("Snakefile"), *given, *networks],
    }
    shutil.rmtree(_FILES, ignore_errors=True)
    for stage, paths in files_of.items():
        modules = sorted(path for path in code[stage] if not path.is_relative_to(PACKAGE))
        for number, path in enumerate([*shared, *paths, *modules]):
            if path.is_file():
                _point(_FILES / stage / f"{number}.{path.name}"[-200:], path)

    # The settings that dvc.yaml does not list, and that need no blank section in params.yaml for that reason.
    for stage, keys in (("models", {"metrics"}), ("reports", {"metrics", "share_frames", "layout", "figures"})):
        write_text(_FILES / stage / "settings.json", study.model_dump_json(include=keys))

    # A new file in a module's folder of data enters `features`, whose run links it for the later stages.
    modules_used = users_modules(name for loaded in classes.values() for name in loaded)
    watched, slots = watch_folders(study, (folder for each in modules_used for folder in data_folders(each)))
    for slot, folder in zip_longest(slots, watched[: len(slots)]):
        if folder:
            _point(slot, folder)
        else:
            write_text(slot / "none", "No folder is watched here.\n")
    streams = [stream for name in study.datasets for stream in study.tracks_of(name)]
    streams += ["frames of the videos" for name in study.datasets if study.shows_frames(name)]
    # All that the rows mean to that stage. As the first stage's output, it also puts the stages in order.
    write_text(_FILES / "features/streams.txt", " ".join(sorted({*study.parts, *streams})) or "none")


def _starts(study: Study) -> list[Path]:
    """The cards of the models from elsewhere that variants start from."""
    folders = {v.start.folder(seed) for v in study.variants.values() for seed in study.seeds if v.start}
    return sorted(ModelPaths(folder).card for folder in folders if not place_in_study(folder, study.name))


def _rules(*names: str) -> list[Path]:
    return sorted(file for name in names for file in (SHIPPED / "workflow").rglob(f"{name}.smk"))


def _single_files(study: Study) -> list[Path]:
    durations = [d.features.durations for d in study.datasets.values() if d.features and d.features.durations]
    named = local_files(study.extractors) + [Path(name).expanduser() for name in durations]
    return [source.path for source in locations.data_sources(study) if not source.suffixes] + named


def _point(link: Path, target: Path) -> None:
    """Relative within the workspace, so that a copy of it watches the copy's files."""
    target = target.absolute()
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.relpath(target, link.parent) if target.is_relative_to(Path.cwd()) else target)
