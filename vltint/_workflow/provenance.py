"""What Snakemake cannot do by itself, added to its store of records.

It keeps them in .snakemake/, which no clone has. It overlooks an edited output and an input swapped for an older
file. And once it has planned a job, it runs it even if the inputs come out the same. It has no public way to change
these, so pyproject.toml bounds its version and tests/workflow/ covers each of them.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake.persistence import MetadataRecord, ParamsChange
from snakemake.persistence.file import FilePersistence

from vltint._files import read_record, write_record
from vltint._workflow import digests
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.messages import reported
from vltint._workflow.records import record_of, record_path
from vltint.features.store import feature_path


class _OurOutput(str):
    """Records of the user's rules stay as Snakemake has them."""


def is_ours(rule: Any) -> bool:
    return rule is not None and str(rule.shellcmd).startswith("{params.vltint} ")


class BesideOutputs(FilePersistence):
    accepted: AcceptedCode
    _restored: frozenset[Path] = frozenset()

    def _get_key(self, file: Any) -> str:
        return _OurOutput(file) if is_ours(file.rule) else super()._get_key(file)

    def _record_path(self, subject: str, key: str) -> str:
        if isinstance(key, _OurOutput) and subject == self._metadata_path:
            return str(record_path(key))
        return super()._record_path(subject, key)

    def _write_record(self, key: str, record: MetadataRecord) -> None:
        if not isinstance(key, _OurOutput):
            return super()._write_record(key, record)
        # Snakemake writes records for a failed job too, which would vouch for whatever file is there later.
        if not Path(key).exists():
            return record_path(key).unlink(missing_ok=True)
        if Path(key) in self._restored:
            self._restored -= {Path(key)}
            return None
        outputs = {path.as_posix(): digests.of_file(path) for path in _written(Path(key))}
        return write_record(record_path(key), "provenance", record.model_dump() | {"outputs": outputs})

    def restore_output(self, path: Path) -> bool:
        self._restored |= {path}
        return super().restore_output(path)

    def _params(self, job: Any) -> list[str]:
        """A list counts item by item, so that a dry run names just the setting that changed."""
        if not is_ours(job.rule):
            return super()._params(job)
        return sorted({item for p in job.non_derived_params for item in (p if isinstance(p, list) else [str(p)])})

    def has_metadata(self, job: Any) -> bool:
        return is_ours(job.rule) or super().has_metadata(job)

    @reported()
    def params_changed(self, job: Any, file: Any = None) -> Any:
        change = super().params_changed(job, file)
        if not is_ours(job.rule):
            return change
        equal = {
            p for new in change.only_new for old in change.only_old & self.accepted.equal_to(new) for p in (old, new)
        }
        before, now, reason = change.only_old - equal, change.only_new - equal, self.dag.reason(job)
        for output in job.output:
            record = self.stored(output)
            if not Path(output).exists():
                reason.missing_output.update([] if _is_raw(Path(output)) else [output])
            elif not record:
                before.add(f"no record of {output}")
            now.update(f"{p} edited or deleted" for p, made in record.get("outputs", {}).items() if _differs(p, made))
            read = record.get("input_checksums", {})
            inputs = [f for f in job.input if f in read and not f.is_ancient and Path(f).exists()]
            reason.updated_input.update(f for f in inputs if _differs(f, read[f].removeprefix("sha256:")))
        return ParamsChange(before, now, set(job.output)) if not reason.missing_output else ParamsChange()

    def stored(self, output: str) -> dict[str, Any]:
        return record_of(output)

    async def finished(self, job: Any) -> None:
        await super().finished(job)
        if job.is_checkpoint:  # Snakemake now judges the waiting jobs again, but would keep their old reasons
            for waiting in self.dag.needrun_jobs():
                if not self.dag.is_running(waiting):
                    self.dag.reason(waiting).clear()


def _differs(path: str, digest: str | None) -> bool:
    return digests.of_file(Path(path)) != digest


def _is_raw(path: Path) -> bool:
    """Users may edit or delete raw files. They are made again only for a job that must read them."""
    return path.parts[0] == "raw"


def _written(output: Path) -> Iterator[Path]:
    if not _is_raw(output):
        yield output
    # A shard's videos are not known when it is planned, so its feature files cannot be declared.
    if output.parts[0] == "data" and output.parts[3:-1] == ("shards",) and output.exists():
        yield from (
            feature_path(output.parents[1] / "features", name) for name in read_record(output, "data")["videos"]
        )
    if output.parts[0] == "data" and output.parts[3:-1] == ("streams",) and output.suffix == ".json":
        yield from (feature_path(output.with_suffix(""), name) for name in read_record(output, "data")["videos"])
