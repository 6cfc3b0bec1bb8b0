"""What a job's record says besides Snakemake's fields, and finding a kept result by its record."""

import platform
import shutil
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vltint._base.files import read_record, write_record
from vltint._base.layout import ModelPaths
from vltint._base.records import BY_TOUCH, record_of, record_path
from vltint._version import VERSION
from vltint._workflow import digests, kept
from vltint._workflow.job import job_folder, reuse_note
from vltint._workflow.steps import STEPS, step_of
from vltint.features.store import feature_path

_LIBRARIES = ("av", "numpy", "open_clip_torch", "pycocoevalcap", "timm", "torch", "torchvision", "transformers")
_ORIGIN = ("versions", "vouched")


def write(output: Path, fields: dict[str, Any], is_touched: bool = False) -> None:
    """Stores the record of an output, with the hashes of all that its job wrote, and keeps those files."""
    if not output.exists():  # --touch passes over a missing file
        return record_path(output).unlink(missing_ok=True)
    files = list(written_with(output))
    kept.keep(*files)
    # The command holds the path of this machine's Python, and DVC shares the record.
    record = fields | {"shellcmd": None, "outputs": {path.as_posix(): digests.of_file(path) for path in files}}
    write_record(record_path(output), "provenance", _origin(output, record, is_touched) | record)
    return kept.keep(record_path(output))


def _origin(output: Path, record: dict[str, Any], is_touched: bool) -> dict[str, Any]:
    """The `versions` that made a result and, if no hash explains it, who `vouched` for it."""
    before, note = record_of(output), reuse_note(record["log"][0])
    if is_touched:
        is_same = all(before.get(key) == record[key] for key in ("params", "outputs", "input_checksums"))
        return {key: before[key] for key in _ORIGIN if key in before} | ({} if is_same else {"vouched": BY_TOUCH})
    if note.exists():
        return read_record(note, "provenance")["origin"]
    # A shard leaves its current videos as they are, so what was vouched for may live on.
    left = before.get("outputs", {}).items() & record["outputs"].items() if step_of(record["rule"]) == "extract" else ()
    vouched = before.get("vouched") if any(file != output.as_posix() for file, _ in left) else None
    if step_of(record["rule"]) == "train":
        vouched = read_record(ModelPaths(output.parent).run, "results").get("vouched")
    return {"versions": _versions()} | ({"vouched": vouched} if vouched else {})


@cache
def _versions() -> dict[str, str]:
    return {"vltint": VERSION, "Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def is_raw(path: Path) -> bool:
    """Users may edit or delete raw files. They are made again only for a job that must read them."""
    return path.parts[0] == "raw"


def written_with(output: Path) -> Iterator[Path]:
    """The output, and the files beside it that cannot be declared, since planning does not know their names."""
    if not is_raw(output):
        yield output
    if output.parts[0] == "data" and output.suffix == ".json" and output.exists():
        listed_in: dict[tuple[str, ...], Path] = {
            ("shards",): output.parents[1] / "features",
            ("streams",): output.with_suffix(""),
            ("transcripts", "shards"): output.parents[1],
        }
        if folder := listed_in.get(output.parts[3:-1]):
            yield from (feature_path(folder, name) for name in read_record(output, "data")["videos"])
    model = ModelPaths(output.parent)
    if output.parts[2:3] == ("models",) and (
        folder := {model.card: model.files, model.decoding: model.modules}.get(output)
    ):
        yield from (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")


def offer_kept(job: Any, params: list[str] | None) -> None:
    """Tells a job that is about to start of a kept result with these params and its inputs. None offers nothing."""
    note = reuse_note(job.log[0])
    note.unlink(missing_ok=True)
    if params is None or not STEPS[step_of(job.rule.name)].is_kept:
        return
    inputs = [file for file in job.input if not file.is_ancient]
    for folder in kept.sets():
        paths = [folder / record_path(output) for output in job.output]
        records = [read_record(path, "provenance") for path in paths if path.exists()]
        if len(records) == len(paths) and all(_is_of(record, params, inputs) for record in records):
            outputs = {file: digest for record in records for file, digest in record["outputs"].items()}
            origin = {key: records[0][key] for key in _ORIGIN if key in records[0]}
            write_record(note, "provenance", {"set": str(folder), "outputs": outputs, "origin": origin})


def _is_of(record: dict[str, Any], params: list[str], inputs: list[str]) -> bool:
    read = record["input_checksums"]
    return record["params"] == params and all(read.get(f) == f"sha256:{digests.of_file(Path(f))}" for f in inputs)


def discard_unfinished(job: Any) -> None:
    """The job cannot do this itself: until its result has a record, a kill would cost the whole training."""
    unfinished = job_folder("unfinished", job.log[0])
    if unfinished.exists() and not reuse_note(job.log[0]).exists():
        shutil.rmtree(unfinished)
