"""A workspace: a folder with params.yaml and a Snakefile, ready for git and DVC."""

import io
import logging
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from vltint._base.errors import InputError
from vltint._base.files import FORMATS, write_bytes, write_text
from vltint._study.load import resolve_study
from vltint._workflow.dvc_folders import watch_folders
from vltint._workflow.init_settings import settings_for, sources_for
from vltint.config.merging import merged
from vltint.config.shipped import SHIPPED, shipped
from vltint.config.streams import StreamSettings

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
    "/dvc_plots/",
    "__pycache__/",
]
_HEADER = "# Any setting here overrides the study's own, and a blank one keeps it. Build it with `vltint run .`\n"
WORKFLOW_FILES = ("Snakefile", "dvc.yaml", "profiles/default/config.yaml", "profiles/slurm/config.yaml")


def create_workspace(
    folder: Path,
    study: str,
    videos: Path | None,
    splits: Mapping[str, Path],
    extractors: str | None,
    snippets: int | None,
    variants: Sequence[str],
    seeds: int | None,
    min_coverage: float | None,
    streams: Mapping[str, StreamSettings],
) -> None:
    for name in ("params.yaml", "dvc.yaml"):
        if (folder / name).exists():
            raise InputError(f"{folder / name} already exists, and is left as it is. Edit it, or choose a new folder.")
    params: dict[str, Any] = {"format": FORMATS["settings"], "study": study}
    if splits:
        params |= settings_for(folder, videos, splits, extractors, min_coverage, streams, variants)
    elif videos or streams:
        params |= sources_for(folder, study, videos, streams)
    chosen = {key: value for key, value in (("name", extractors), ("snippets", snippets)) if value is not None}
    params = merged(
        params,
        ({"extractors": chosen} if chosen else {}) | ({"variants": list(variants)} if variants else {}),
    ) | ({} if seeds is None else {"seeds": list(range(seeds))})
    resolved = resolve_study(params, folder / "params.yaml")
    if (folder / "Snakefile").exists():
        require_our_snakefile(folder)

    if set("{}") & set(str(folder.absolute())):
        logger.warning("DVC fails in a folder with braces in its path, such as %s. vltint run works there.", folder)
    folder.mkdir(parents=True, exist_ok=True)
    is_new_repository = _start_repository(folder)
    written = add_workflow_files(folder)
    write_text(folder / "params.yaml", _HEADER + _as_yaml(merged(_blank_settings(params), params)))
    with chdir(folder):
        watch_folders(resolved)
    if is_new_repository:
        _commit(folder, ["params.yaml", *written])


def require_our_snakefile(folder: Path) -> None:
    if b"vltint" not in (folder / "Snakefile").read_bytes():
        raise InputError(
            f"{folder / 'Snakefile'} is another project's. Add to it the lines of {SHIPPED / 'Snakefile'}."
        )


def _blank_settings(params: dict[str, Any]) -> dict[str, Any]:
    """The keys that DVC must find, after those that are set."""
    return dict.fromkeys(params) | shipped("blank_params")


def _as_yaml(params: dict[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.dump(params, text)
    return text.getvalue()


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)


def _start_repository(folder: Path) -> bool:
    # Status 1 means that a repository holds the folder and would track it.
    if shutil.which("git") is None or _git(folder, "check-ignore", "-q", "params.yaml").returncode == 1:
        return False
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    return _git(folder, "rev-parse", "--quiet", "--verify", "HEAD").returncode != 0


def _commit(folder: Path, files: list[str]) -> None:
    """DVC's experiments need a commit to start from."""
    has_author = _git(folder, "var", "GIT_COMMITTER_IDENT").returncode == 0
    author = [] if has_author else ["-c", "user.name=vltint", "-c", "user.email=vltint@localhost"]
    for arguments in (["add", "--", *files], [*author, "commit", "--quiet", "--message", "Start a vltint workspace"]):
        if (done := _git(folder, *arguments)).returncode:
            logger.warning("git made no first commit, which 'dvc exp run' needs: %s", done.stderr.strip())
            return


def add_workflow_files(folder: Path) -> list[str]:
    """Overwrites none. Returns their names."""
    for name in WORKFLOW_FILES:
        if not (folder / name).exists():
            write_bytes(folder / name, (SHIPPED / ("workflow" if "/" in name else "") / name).read_bytes())
    _add_lines(folder / ".gitignore", _IGNORED)
    _add_lines(folder / ".dvcignore", [".*.partial"])
    _add_lines(folder / ".dvc/.gitignore", ["/config.local", "/tmp", "/cache"])
    if not (folder / ".dvc/config").exists():
        options = ["analytics = false", "check_update = false"] + ([] if shutil.which("git") else ["no_scm = true"])
        _add_lines(folder / ".dvc/config", ["[core]", *(f"    {option}" for option in options)])
    return [*WORKFLOW_FILES, ".gitignore", ".dvcignore", ".dvc/.gitignore", ".dvc/config"]


def _add_lines(path: Path, lines: list[str]) -> None:
    existing = path.read_bytes().splitlines() if path.exists() else []
    write_bytes(
        path,
        b"".join(line + b"\n" for line in existing + [n for n in map(str.encode, lines) if n not in existing]),
    )
