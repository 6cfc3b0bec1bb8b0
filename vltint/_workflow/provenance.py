"""What Snakemake cannot do by itself, added to its store of records.

It keeps them in .snakemake/, which no clone has. It overlooks an edited output and an input swapped for an older
file. It writes a record for a job that failed. And once it has planned a job, it runs it even if the inputs come out
the same. It has no public way to change these, so pyproject.toml bounds its version and tests/workflow/ covers each.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from snakemake.persistence import MetadataRecord, ParamsChange
from snakemake.persistence.file import FilePersistence

from vltint._base.files import link
from vltint._base.records import record_of, record_path
from vltint._workflow import digests, recording
from vltint._workflow.messages import reported
from vltint._workflow.steps import is_our_rule, step_of


class _OurOutput(str):
    """Records of the user's rules stay as Snakemake has them."""


class BesideOutputs(FilePersistence):
    def __init__(self, dag: Any, **options: Any) -> None:
        super().__init__(dag=dag, **options)
        self._succeeded: set[Any] = set()
        self._changed_meanwhile: set[str] = set()  # outputs
        register_running, check_output = dag.register_running, dag.check_and_touch_output

        def starting(jobs: Iterable[Any]) -> None:
            register_running(jobs)
            for job in (
                job for job in jobs if not job.is_group() and is_our_rule(job.rule) and not dag.workflow.dryrun
            ):
                is_forced = job.rule in dag.forcerules or dag.forcefiles & set(job.output) or dag.workflow.touch
                recording.offer_kept(job, None if is_forced else self._params(job))

        async def succeeding(job: Any, *arguments: Any, **options: Any) -> None:
            await check_output(job, *arguments, **options)
            self._succeeded.add(job)

        dag.register_running, dag.check_and_touch_output = starting, succeeding

    def _get_key(self, file: Any) -> str:
        return _OurOutput(file) if is_our_rule(file.rule) else super()._get_key(file)

    def _record_path(self, subject: str, key: str) -> str:
        if isinstance(key, _OurOutput) and subject == self._metadata_path:
            return str(record_path(key))
        return super()._record_path(subject, key)

    def _write_record(self, key: str, record: MetadataRecord) -> None:
        if isinstance(key, _OurOutput):
            fields = record.model_dump()
            fields["params"] += ["a file of yours changed while the job ran"] * (key in self._changed_meanwhile)
            recording.write(Path(key), fields, is_touched=self.dag.workflow.touch)
        else:
            super()._write_record(key, record)

    def backup_output(self, path: Path) -> None:
        """For `update()`. Snakemake's own copies a model, and restores it by writing into the file."""
        if path.is_file():
            link(path, self._get_backup_path(path))
        else:
            super().backup_output(path)

    def restore_output(self, path: Path) -> bool:
        if not (backup := self._get_backup_path(path)).is_file():
            return backup.exists() and super().restore_output(path)
        link(backup, path)
        backup.unlink()
        return True

    async def incomplete(self, job: Any) -> list[Any]:
        """After a kill, an output that still has its record's hash is the last good one."""
        marked = await super().incomplete(job)
        return [file for file in marked if not is_our_rule(job.rule) or recording.is_raw(Path(file))]

    def _params(self, job: Any) -> list[str]:
        return _items(job.non_derived_params) if is_our_rule(job.rule) else super()._params(job)

    def _code_changed(self, job: Any, file: Any = None) -> bool:
        """The command of one of our rules only starts its step, whose code is a param."""
        return not is_our_rule(job.rule) and super()._code_changed(job, file)

    def has_metadata(self, job: Any) -> bool:
        return is_our_rule(job.rule) or super().has_metadata(job)

    @reported()
    def params_changed(self, job: Any, file: Any = None) -> Any:
        change = super().params_changed(job, file)
        if not is_our_rule(job.rule):
            return change
        before, now, reason = set(change.only_old), set(change.only_new), self.dag.reason(job)
        made: set[tuple[str, str | None]] = set()  # with their hashes. The records of one job mostly name the same
        read: set[tuple[str, str]] = set()
        for output in job.output:
            record = record_of(output)
            if not Path(output).exists():
                reason.missing_output.update([] if recording.is_raw(Path(output)) else [output])
            elif not record:
                before.add(f"no record of {output}")
            made.update(record.get("outputs", {}).items())
            checksums = record.get("input_checksums", {})
            read.update(
                (f, checksums[f].removeprefix("sha256:")) for f in job.input if f in checksums and not f.is_ancient
            )
        now.update(f"{path} edited or deleted" for path, digest in made if _differs(path, digest))
        reason.updated_input.update(f for f, digest in read if Path(f).exists() and _differs(f, digest))
        return ParamsChange(before, now, set(job.output)) if not reason.missing_output else ParamsChange()

    async def finished(self, job: Any) -> None:
        if is_our_rule(job.rule) and job not in self._succeeded:
            self._failed(job)
            return
        self._succeeded.discard(job)
        if is_our_rule(job.rule) and step_of(job.rule.name) != "track":  # whose params count its own attempts
            _, params_now = job.rule.expand_params(job.wildcards_dict, job.input, job.output, job)
            self._changed_meanwhile.update(job.output if _items(params_now) != self._params(job) else ())
        await super().finished(job)
        if is_our_rule(job.rule) and not self.dag.workflow.touch:
            recording.discard_unfinished(job)
        if job.is_checkpoint:  # Snakemake now judges the waiting jobs again, but would keep their old reasons
            for waiting in self.dag.needrun_jobs():
                if not self.dag.is_running(waiting):
                    self.dag.reason(waiting).clear()

    def _failed(self, job: Any) -> None:
        """A restored output keeps its record. Any other record would vouch for whatever file is there later."""
        for file in job.output:
            self._unmark_incomplete(self._get_key(file))
            if not (file.flags.get("update") and Path(file).exists()):
                record_path(file).unlink(missing_ok=True)
        self._clear_cache()


def _items(params: Iterable[Any]) -> list[str]:
    """A list counts item by item, so that a dry run names just the setting that changed."""
    return sorted({item for param in params for item in (param if isinstance(param, list) else [str(param)])})


def _differs(path: str, digest: str | None) -> bool:
    return digests.of_file(Path(path)) != digest
