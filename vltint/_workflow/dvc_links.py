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
from vltint._base.layout import MODEL_CARD, PARAMS, STATE
from vltint._workflow import locations
from vltint._workflow.checks import check_starts
from vltint._workflow.code.param import source_files
from vltint._workflow.code.sources import PACKAGE
from vltint._workflow.code.users import data_folders, users_modules
from vltint._workflow.dvc_folders import watch_folders
from vltint.config.definitions import place_in_study
from vltint.config.load import SHIPPED, study_files
from vltint.config.study import Study
from vltint.config.yaml_file import read_yaml
from vltint.features.identity import local_files
from vltint.features.presets import IMPORTER_CLASS, extractors_class_name

logger = logging.getLogger(__name__)

_CODE, _OWN = STATE / "code", STATE / "own"
_FEATURE_STEPS = "draw_sample fetch_annotations fetch_videos read_annotations list_videos index_features pick_frames"
_NETWORK_STEPS = ("extract", "embed_text", "embed_stream")


def link(study: Study) -> None:
    """DVC's first stage."""
    check_starts(study)
    given = read_yaml(PARAMS)  # DVC refuses a stage if this lacks a section that dvc.yaml names
    if lacking := [name for name in read_yaml(SHIPPED / "workflow/blank_params.yaml") if name not in given]:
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
    features = [*((step,) for step in (*_FEATURE_STEPS.split(), "import_stream")), ("extract", IMPORTER_CLASS)]
    code = {
        "features": _code_of(*features, *((step, extractors_class_name(study.extractors)) for step in _NETWORK_STEPS)),
        "models": _code_of(("pack_model",), *(("train", *v.classes.values()) for v in study.variants.values())),
        "reports": set(PACKAGE.rglob("*")),
    }
    ignored = ["__pycache__", "_shipped"]
    for stage, files in code.items():
        _point(_CODE / stage, PACKAGE)
        unused = [path for path in PACKAGE.rglob("*.*") if path not in files and "__pycache__" not in path.parts]
        ignored += [f"/{stage}/{path.relative_to(PACKAGE).as_posix()}" for path in sorted(unused)]
    write_text(_CODE / ".dvcignore", "\n".join(ignored) + "\n")

    systems = [source.path for source in locations.system_files(study).values()]
    defaults = [*study_files(), *_rules("common")]
    extractors, decoders = (
        sorted(path for path in code[stage] if not path.is_relative_to(PACKAGE)) for stage in ("features", "models")
    )
    sources = [source for source in locations.own_sources(study) if not source.setting.startswith("systems.")]
    files_of = {
        "features": [*defaults, *_rules("data"), *_rules("features"), *extractors, *_single_files(study, sources)],
        "models": [*defaults, SHIPPED / "workflow/variants.yaml", *_rules("train"), *decoders, *_starts(study)],
        "reports": [*_rules("*"), SHIPPED / "workflow/tables.yaml", Path("Snakefile"), *decoders, *systems],
    }
    shutil.rmtree(_OWN, ignore_errors=True)
    for stage, paths in files_of.items():
        for number, path in enumerate(paths):
            if path.is_file():
                _point(_OWN / stage / f"{number}.{path.name}"[-200:], path)

    if study.share_frames:
        write_text(_OWN / "reports/share_frames", "true\n")
    # A new file in a part's folder of data enters `features`, whose run links it for the later stages.
    classes = [
        extractors_class_name(study.extractors),
        *(c for v in study.variants.values() for c in v.classes.values()),
    ]
    watched, slots = watch_folders(study, (folder for each in users_modules(classes) for folder in data_folders(each)))
    for slot, folder in zip_longest(slots, watched[: len(slots)]):
        if folder:
            _point(slot, folder)
        else:
            write_text(slot / "none", "No folder is watched here.\n")
    streams = [stream for name in study.datasets for stream in study.streams_of(name)]
    # All that the variants mean to that stage. As the first stage's output, it also puts the stages in order.
    write_text(_OWN / "features/streams.txt", " ".join(sorted({*study.parts, *streams})) or "none")


def _starts(study: Study) -> list[Path]:
    """The cards of the models from elsewhere that variants start from."""
    folders = {v.start.folder(seed) for v in study.variants.values() for seed in study.seeds if v.start}
    return sorted(folder / MODEL_CARD for folder in folders if not place_in_study(folder, study.name))


def _rules(stage: str) -> list[Path]:
    return sorted((SHIPPED / "workflow").rglob(f"{stage}.smk"))


def _code_of(*steps: tuple[str, ...]) -> set[Path]:
    return {path for step in steps for path in source_files(*step)}


def _single_files(study: Study, sources: list[locations.Source]) -> list[Path]:
    durations = [d.features.durations for d in study.datasets.values() if d.features and d.features.durations]
    named = local_files(study.extractors) + [Path(name).expanduser() for name in durations]
    return [source.path for source in sources if not source.suffixes] + named


def _point(link: Path, target: Path) -> None:
    """Relative within the workspace, so that a copy of it watches its own files."""
    target = target.absolute()
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.relpath(target, link.parent) if target.is_relative_to(Path.cwd()) else target)
