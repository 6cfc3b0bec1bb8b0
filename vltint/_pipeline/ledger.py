"""Receipts: what each result was made from. Freshness is decided by content, never by a file's age."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vltint import _fingerprints
from vltint._datasets.folders import list_files
from vltint._files import read_record, write_record
from vltint._pipeline import code
from vltint._pipeline.job import Input, Job
from vltint._pipeline.stat_cache import StatCache

_BULK_BYTES = 512 * 1024**2  # an archive of videos, not annotations


class Ledger:
    def __init__(self, study: str) -> None:
        self.cache = StatCache()
        self._accepted_path = Path("data", study, "accepted-code.json")
        exists = self._accepted_path.exists()
        self._accepted: dict[str, list[str]] = read_record(self._accepted_path, "receipt")["code"] if exists else {}
        self.absent: set[Path] = set()  # external inputs that a receipt stood in for

    def accepted_code(self, job: Job) -> frozenset[str]:
        current = code.fingerprint(job)
        return frozenset([current, *self._accepted.get(current, ())])

    def inputs(self, job: Job) -> dict[str, str | None]:
        fingerprints = {label: self._fingerprint(source) for label, source in job.inputs.items()}
        for label, source in job.inputs.items():
            if source.external and not source.path.exists():
                receipt = _receipt(job)
                if receipt and receipt["external"].get(label) == str(source.path):
                    fingerprints[label] = receipt["inputs"][label]
                    self.absent.add(source.path)
        return fingerprints

    def _fingerprint(self, source: Input) -> str | None:
        if source.suffixes and source.path.is_dir():
            files = list_files(source.path, source.suffixes)
            return _fingerprints.of_value([(file, self.cache.fingerprint(source.path / file, True)) for file in files])
        if not source.path.is_file():
            return None
        if source.entry:
            value: Any = read_record(source.path, "data")
            for step in source.entry:
                value = value.get(step) if isinstance(value, dict) else None
            return _fingerprints.of_value(value)
        return self.cache.fingerprint(source.path, source.path.stat().st_size > _BULK_BYTES)

    @staticmethod
    def key(job: Job, inputs: dict[str, str | None]) -> str:
        return _fingerprints.of_value([job.name, job.settings, inputs])

    def has_outputs(self, job: Job) -> bool:
        return job.receipt.exists() and all(path.exists() for path in job.outputs)

    def is_current(self, job: Job, inputs: dict[str, str | None]) -> bool:
        receipt = _receipt(job)
        return (
            receipt is not None
            and receipt["key"] == self.key(job, inputs)
            and receipt["code"] in self.accepted_code(job)
            and self.has_outputs(job)
            and all(self.cache.fingerprint(Path(path)) == made for path, made in receipt["outputs"].items())
        )

    def sign(self, job: Job, inputs: dict[str, str | None], more_outputs: Iterable[Path]) -> None:
        checked = () if job.is_source or job.is_mirror else (*job.outputs, *more_outputs)
        receipt = {
            "key": self.key(job, inputs),
            "code": code.fingerprint(job),
            "inputs": inputs,
            "external": {label: str(source.path) for label, source in job.inputs.items() if source.external},
            "outputs": {path.as_posix(): self.cache.fingerprint(path) for path in checked if path.is_file()},
        }
        write_record(job.receipt, "receipt", receipt)

    def accept(self, jobs: Iterable[Job]) -> int:
        """Declares today's code equal to the code that made the existing results. Returns how many that affects."""
        outdated = [
            (job, receipt["code"])
            for job in jobs
            if (receipt := _receipt(job)) and receipt["code"] not in self.accepted_code(job)
        ]
        for job, earlier in outdated:
            current = code.fingerprint(job)
            self._accepted[current] = sorted(
                {earlier, *self._accepted.get(earlier, ()), *self._accepted.get(current, ())}
            )
        if outdated:
            write_record(self._accepted_path, "receipt", {"code": self._accepted})
        return len(outdated)


def discard_outputs(job: Job) -> None:
    """Deletes the files that the job last wrote, and none that the user put beside them."""
    for path in (_receipt(job) or {}).get("outputs", ()):
        if any(Path(path).resolve().is_relative_to(output.resolve()) for output in job.outputs):
            Path(path).unlink(missing_ok=True)


def _receipt(job: Job) -> dict[str, Any] | None:
    return read_record(job.receipt, "receipt") if job.receipt.exists() else None
