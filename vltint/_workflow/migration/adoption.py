"""A result with a valid receipt and no record gets the record that Snakemake would have written."""

from pathlib import Path
from typing import Any

from snakemake.persistence import RECORD_FORMAT_VERSION, MetadataRecord

from vltint._layout import file_name
from vltint._workflow import digests
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.locations import system_files
from vltint._workflow.messages import reported
from vltint._workflow.migration.hashes import earlier_hashes
from vltint._workflow.migration.jobs import OldJobs
from vltint._workflow.migration.released_code import inherit_released_code
from vltint._workflow.provenance import BesideOutputs, is_ours
from vltint._workflow.records import record_path
from vltint._workflow.rule_names import step_of
from vltint.config.study import Study

_REBUILT = {
    "score_table",
    "sweep_table",
    "time_variants",
    "cost_table",
    "diagnosis_table",
    "curves",
    "score",
}  # in seconds, and by other jobs or another scorer than before


class AdoptingReceipts(BesideOutputs):
    """A dry run holds the new records in memory, and a real run stores them."""

    def __init__(self, study: Study, **options: Any) -> None:
        super().__init__(**options)
        self.study, self.accepted = study, AcceptedCode(study.name)
        before = len(self.accepted.earlier)
        inherit_released_code(self.accepted, study)
        self._has_inherited = len(self.accepted.earlier) > before
        self._unstored: dict[str, MetadataRecord] = {}
        self._is_storing = False

    def store_adoptions(self) -> None:
        if self._has_inherited:
            self.accepted.save()
        self._is_storing, self._has_inherited = True, False
        while self._unstored:
            output, record = self._unstored.popitem()
            if record.rule == "list_videos":
                earlier_hashes(self.study, Path(output).parent.name)
            self._write_record(output, record)
        self._clear_cache()

    def _read_record(self, key: str) -> MetadataRecord | None:
        return self._unstored.get(key) or super()._read_record(key)

    def stored(self, output: str) -> dict[str, Any]:
        return self._unstored[output].model_dump() if output in self._unstored else super().stored(output)

    # Snakemake asks one of these two first about any job.
    def input_checksums(self, job: Any, input_path: Any) -> set[Any]:
        self._adopt(job)
        return super().input_checksums(job, input_path)

    def has_metadata(self, job: Any) -> bool:
        self._adopt(job)
        return super().has_metadata(job)

    @reported()
    def _adopt(self, job: Any) -> None:
        if not is_ours(job.rule) or any(f in self._unstored or record_path(f).exists() for f in job.output):
            return
        if not any(Path(file).exists() for file in job.output) or not self._is_vouched_for(job):
            return
        read = {str(file): digests.of_file(Path(file)) for file in job.input}
        for file in job.output:
            made = Path(file).stat().st_mtime if Path(file).exists() else None
            self._unstored[self._get_key(file)] = MetadataRecord(
                record_format_version=RECORD_FORMAT_VERSION,
                rule=job.rule.name,
                code=self._code(job.rule),
                input=self._input(job),
                log=self._log(job),
                params=self._params(job),
                job_hash=hash(job),
                starttime=made,
                endtime=made,
                input_checksums={name: f"sha256:{digest}" for name, digest in read.items() if digest},
            )
        if self._is_storing:
            self.store_adoptions()

    def _is_vouched_for(self, job: Any) -> bool:
        step, wildcards = step_of(job.rule.name), job.wildcards_dict
        if step == "fetch_annotations":  # its checksum was verified before planning
            return True
        if "dataset" not in wildcards or step in _REBUILT:
            return False
        if step == "score_system" and self._has_predictions(**wildcards):
            return False
        receipt = OldJobs(self.study, wildcards["dataset"]).valid_receipt(step, wildcards)
        return receipt is not None and receipt["code"] in self.accepted.equal_to(job.params.code)

    def _has_predictions(self, dataset: str, system: str, split: str) -> bool:
        """Without them, the old scores are all that there is."""
        files = system_files(self.study).items()
        return any(file.is_present for (d, row, s), file in files if (d, file_name(row), s) == (dataset, system, split))
