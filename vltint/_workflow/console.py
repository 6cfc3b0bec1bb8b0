"""What the terminal shows of a run: a line per finished job, then the main scores. .snakemake/log/ has the rest."""

import logging
import re
import sys
import time
from pathlib import Path
from typing import Any

import snakemake
from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger as snakemake_logger
from snakemake_interface_logger_plugins.common import LogEvent

from vltint._base.layout import ResultPaths
from vltint._study.study import Study
from vltint._workflow.job import reuse_note
from vltint._workflow.messages import show
from vltint.reporting.summary import main_scores

# Unlike one that was killed, a job of ours that ends with 1 or 2 has printed its cause. 130 is Ctrl-C.
_EXPLAINED_FAILURE = re.compile(r" -m vltint job .* exit status ([12]|130)\.")


def condense(workflow: Any) -> None:
    """Leaves Snakemake's output alone when the user asks for more of it, or less."""
    asked = workflow.output_settings
    if not (asked.dryrun or asked.verbose or asked.printshellcmds or asked.quiet or asked.show_failed_logs):
        for handler in snakemake_logger.handlers:
            if getattr(handler, "stream", None) is sys.stderr:
                handler.addFilter(_LinePerJob(workflow))


class _LinePerJob(logging.Filter):
    def __init__(self, workflow: Any) -> None:
        super().__init__()
        self._workflow, self._executing = workflow, False
        self._started: dict[int, tuple[str, float, str]] = {}
        self._finished = 0

    def filter(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        event = fields.get("event")
        self._executing |= event == LogEvent.WORKFLOW_STARTED
        if not self._executing or not Path(record.pathname).is_relative_to(snakemake.__path__[0]):
            return True
        if event == LogEvent.JOB_INFO and (fields["output"] or fields["log"]):  # not a mere target
            name = " ".join([fields["rule_name"], "/".join(fields["wildcards"].values())]).strip()
            self._started[fields["jobid"]] = (name, time.monotonic(), next(iter(fields["log"]), ""))
        elif event == LogEvent.JOB_FINISHED and fields["job_id"] in self._started:
            name, since, log = self._started.pop(fields["job_id"])
            self._finished += 1
            # Counted each time, since a checkpoint can drop jobs.
            total = sum(
                bool(job.output or job.log)
                for job in {*self._workflow.dag.needrun_jobs(), *self._workflow.dag.finished_jobs}
            )
            how = "put back as it was" if log and reuse_note(log).exists() else f"{time.monotonic() - since:.0f} s"
            show(f"[{self._finished}/{total}] {name} ({how})")
        elif event == LogEvent.JOB_ERROR and fields["jobid"] in self._started and not self._workflow.non_local_exec:
            show(f"{self._started[fields['jobid']][0]} failed. " + " ".join(f"See {log}" for log in fields["log"]))
            return False
        elif _EXPLAINED_FAILURE.search(str(record.msg)):
            return False
        return record.levelno > logging.INFO or record.msg == NOTHING_TO_BE_DONE_MSG


def show_results(study: Study, workflow: Any) -> None:
    """Only of a run whose target holds the summary, since after any other it may be stale."""
    paths, outputs = ResultPaths(study.name), {file for job in workflow.dag.jobs for file in job.output}
    if {str(paths.summary), str(paths.report)} <= outputs and paths.summary.exists() and paths.report.exists():
        print(
            f"\n{main_scores(study)}\n\nTables: {paths.tables.absolute()}\nReport: {paths.report.absolute()}",
            flush=True,
        )
