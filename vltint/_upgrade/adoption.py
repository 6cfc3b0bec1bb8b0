"""Plans the study on standard input, and gives each result with a valid receipt the record that its job would write."""

import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from snakemake.api import SnakemakeApi
from snakemake.persistence import RECORD_FORMAT_VERSION, MetadataRecord
from snakemake.settings.types import OutputSettings, ResourceSettings

from vltint._base.files import read_record, write_record
from vltint._base.layout import ResultPaths
from vltint._base.records import record_path
from vltint._study.study import Study
from vltint._upgrade.keys import RECEIPT, OldJobs
from vltint._upgrade.receipts import code_of, recorded_digest
from vltint._workflow import digests, launch, locations, params
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.code.param import named_in
from vltint._workflow.messages import reported
from vltint._workflow.provenance import BesideOutputs
from vltint._workflow.recording import written_with
from vltint._workflow.steps import REPORTS, is_our_rule, step_of
from vltint.config.shipped import SHIPPED

_VERSIONS = {"versions": {"vltint": "0.1.0"}}
_REBUILT = {*REPORTS, "time_variants"}  # in seconds, and by other jobs than before
_contents = params.contents


def adopt(study: Study) -> None:
    with (
        patch.object(launch, "prepare", return_value=study),
        patch.object(launch, "job_command", autospec=True, return_value=""),
        patch.object(params, "contents", _contents_or_recorded),
        patch("snakemake.workflow.FilePersistence", BesideOutputs),
        SnakemakeApi(OutputSettings(dryrun=True)) as api,
    ):
        workflow = api.workflow(ResourceSettings(cores=1), snakefile=SHIPPED / "Snakefile").dag().workflow_api._workflow
        workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
        before, accepted, records = AcceptedCode(study.name), AcceptedCode(study.name), dict[Path, dict[str, Any]]()
        for job in (job for job in workflow.dag.jobs if is_our_rule(job.rule)):
            outputs = [Path(file) for file in job.output if Path(file).exists()]
            is_unrecorded = outputs and not all(record_path(file).exists() for file in outputs)
            if is_unrecorded and (origin := _origin(study, job, workflow.persistence._params(job), before, accepted)):
                records |= {file: _record(workflow.persistence, job, file) | origin for file in outputs}
    accepted.save()
    for file, record in (_reports(study) | records).items():
        write_record(record_path(file), "provenance", record)


def _contents_or_recorded(source: locations.Source) -> str | None:
    return _contents(source) or ((digest := recorded_digest(source)) and params.param_name(source) + digest)


def _origin(
    study: Study, job: Any, today: list[str], before: AcceptedCode, accepted: AcceptedCode
) -> dict[str, Any] | None:
    """The record's params and versions. None if no receipt shows that the job's settings and inputs made the result."""
    step, wildcards = step_of(job.rule.name), job.wildcards_dict
    if step == "fetch_annotations":
        download, file = study.datasets[wildcards["dataset"]].downloads[wildcards["file"]], Path(job.output[0])
        return {"params": today, **_VERSIONS} if download.sha256 in (None, digests.of_file(file)) else None
    if "dataset" not in wildcards or step in _REBUILT:
        return None
    # Today's scorer scores every file again. Where a system's file is gone, its old scores are all that there is.
    if step == "score" and job.input.predictions:
        return None
    if not (receipt := OldJobs(study, wildcards["dataset"]).valid_receipt(step, wildcards)):
        return None
    if not (named := named_in(code := getattr(job.params, "code", ""))):  # unpacking has no code among its params
        return {"params": today, **_VERSIONS}
    param, vouched = code_of(named, receipt["code"], Path(job.output[0]).stat().st_mtime, before)
    accepted.add(param, *([receipt["code"]] if step in ("extract", "train") else []))
    recorded = sorted(param if each == code else each for each in today)
    return {"params": recorded, **_VERSIONS} | ({"vouched": vouched} if vouched else {})


def _record(persistence: BesideOutputs, job: Any, output: Path) -> dict[str, Any]:
    read = {str(file): digests.of_file(Path(file)) for file in job.input}
    record = MetadataRecord(
        record_format_version=RECORD_FORMAT_VERSION,
        rule=job.rule.name,
        code=persistence._code(job.rule),
        input=persistence._input(job),
        log=persistence._log(job),
        job_hash=hash(job),
        starttime=output.stat().st_mtime,
        endtime=output.stat().st_mtime,
        input_checksums={name: f"sha256:{digest}" for name, digest in read.items() if digest},
    )
    return record.model_dump() | {"outputs": {path.as_posix(): digests.of_file(path) for path in written_with(output)}}


def _reports(study: Study) -> dict[Path, dict[str, Any]]:
    """Records that mark the old tables as ours and as stale, so that a run deletes them and none of the user's."""
    paths = ResultPaths(study.name)
    receipts = filter(Path.exists, (paths.tables / RECEIPT, paths.evaluations / f".report{RECEIPT}"))
    files = [Path(file) for receipt in receipts for file in read_record(receipt, "receipt")["outputs"]]
    record = MetadataRecord(record_format_version=RECORD_FORMAT_VERSION, rule="score_table", params=[]).model_dump()
    return {
        file: record | _VERSIONS | {"outputs": {file.as_posix(): None}}
        for file in files
        if file.is_relative_to(paths.root) and file.exists() and not record_path(file).exists()
    }


if __name__ == "__main__":
    with reported():
        adopt(Study.model_validate_json(sys.stdin.read()))
