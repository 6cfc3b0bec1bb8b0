"""Results of version 0.1, which kept receipts in place of Snakemake's records."""

import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from vltint._base import fingerprints
from vltint._base.errors import JobError
from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._base.records import BY_ACCEPT, BY_FILE_TIMES, record_path
from vltint._study.study import Study
from vltint._upgrade.code import as_released, is_unchanged_since
from vltint._upgrade.keys import RECEIPT, OldJobs
from vltint._upgrade.records import outcome
from vltint._upgrade.releases import releases
from vltint._upgrade.step import Step
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.code.param import code_param, label
from vltint._workflow.code.users import users_modules
from vltint._workflow.locations import Source


def has_receipts(study: str, dataset: str) -> bool:
    return (DataPaths(study, dataset).root / ".receipts").is_dir()


def adopt(study: Study) -> Iterator[Step]:
    if any(has_receipts(study.name, name) for name in study.datasets):
        yield _step(study, _unrecorded_models(study))


def adopt_returned(study: Study) -> Iterator[Step]:
    if counts := _unrecorded_models(study):
        yield _step(study, counts)


def _step(study: Study, counts: Counter[str]) -> Step:
    description = "Check version 0.1's receipts against your settings and files, and record the results that pass."
    return Step(description + outcome(counts), partial(_record_all, study))


def _unrecorded_models(study: Study) -> Counter[str]:
    """Of those whose receipts are valid, how many are `kept` and how many `stale`."""
    counts, accepted = Counter[str](), AcceptedCode(study.name)
    for dataset, variant, seed in product(study.datasets, study.trainings, study.seeds):
        model = ResultPaths(study.name).model(dataset, variant, seed)
        if (model.folder / RECEIPT).exists() and not record_path(model.card).exists():
            job = ["train", *study.classes_to_train(variant)]
            if receipt := OldJobs(study, dataset).valid_receipt("train", {"variant": variant, "seed": str(seed)}):
                param, _ = code_of(job, receipt["code"], (model.folder / RECEIPT).stat().st_mtime, accepted)
                counts["kept" if param == code_param(*job) else "stale"] += 1
    return counts


def _record_all(study: Study) -> None:
    """A record needs Snakemake's plan of the whole study, which cannot be made inside the run that is starting."""
    command = [sys.executable, "-P", "-m", "vltint._upgrade.adoption"]
    done = subprocess.run(command, input=study.model_dump_json(), capture_output=True, text=True, check=False)
    if done.returncode:
        raise JobError(f"The study could not be planned for its upgrade. Nothing is lost.\n{done.stderr.strip()}")


def code_of(job: list[str], code: str, written: float, accepted: AcceptedCode) -> tuple[str, str | None]:
    """The param for a receipt of that code and time, and who vouches for it if no hash does."""
    released, modules = releases()["0.1.0"]["jobs"], users_modules(job[1:])
    if is_unchanged_since("0.1.0", job[0]):
        if modules:  # a receipt has one hash for the user's code and version 0.1's together, so only times can tell
            if all(module.path.stat().st_mtime <= written for module in modules):
                return as_released(*job), BY_FILE_TIMES
        elif any(code in accepted.equal_to(each) for each in released):
            return as_released(*job), None if code in released else BY_ACCEPT
    return f"{label(*job)}={fingerprints.of_value(code)}", None


def recorded_digest(source: Source) -> str | None:
    """What a file or folder held when it was last read."""
    _, study, *below = source.witness.parts
    data = DataPaths(study, below[1] if below[0] == "evaluations" else below[0])
    folder = data.root / ".receipts"
    if source.is_archive:  # which only a receipt outside DVC names
        return "unpacked" if (folder / "list_videos.json").exists() else None
    scored = ResultPaths(study).evaluations / data.dataset / f".score{RECEIPT}"
    for path in filter(Path.exists, (folder / "read_annotations.json", folder / "list_videos.json", scored)):
        receipt = read_record(path, "receipt")
        for name, file in receipt["external"].items():
            # MART's two kinds of file share a folder, and are labelled by their endings.
            if file == str(source.path) and (not name.endswith(".npy") or name in source.suffixes):
                return receipt["inputs"][name]
    return None
