"""Earlier releases' models, finished and unfinished."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from vltint._base import fingerprints
from vltint._base.files import read_record, write_record
from vltint._base.layout import STATE, DataPaths, ModelPaths, ResultPaths
from vltint._study.study import Study
from vltint._upgrade.code import as_released, earlier_params, is_unchanged_since
from vltint._upgrade.keys import OldJobs
from vltint._upgrade.releases import releases
from vltint._upgrade.step import Step
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.code.users import users_modules
from vltint._workflow.dependencies import training_key
from vltint.reporting.blocks import best_of
from vltint.reporting.results import runs_of


def rename_checkpoints(study: Study) -> Iterator[Step]:
    for dataset, variant, seed in product(study.datasets, study.trainings, study.seeds):
        folder = STATE / study.name / "unfinished/train" / dataset / variant / str(seed)
        if any(folder.glob("*.pt")) and DataPaths(study.name, dataset).index.exists():
            action = partial(_rename, study, dataset, variant, seed, folder)
            yield Step(f"Let the unfinished training {dataset}/{variant}/{seed} resume.", action)


def _rename(study: Study, dataset: str, variant: str, seed: int, folder: Path) -> None:
    """A checkpoint is named by its training's key and code."""
    job, accepted = ["train", *study.classes_to_train(variant)], AcceptedCode(study.name)
    of_0_1 = releases()["0.1.0"]["jobs"] if is_unchanged_since("0.1.0", "train") and not users_modules(job[1:]) else []
    codes = {code for each in (as_released(*job), *earlier_params(*job), *of_0_1) for code in accepted.equal_to(each)}
    earlier_key, today = OldJobs(study, dataset).training_key(variant, seed), as_released(*job)
    for code in sorted(codes):
        for key in (fingerprints.of_value([earlier_key, code]), training_key(study, dataset, variant, seed, code)):
            if (checkpoint := folder / f"{key}.pt").exists():
                checkpoint.replace(folder / f"{training_key(study, dataset, variant, seed, today)}.pt")


def record_decoding(study: Study) -> Iterator[Step]:
    """It covers every study's models, since `vltint caption` may be given any."""
    models = map(ModelPaths, sorted(Path("results").glob("*/models/*/*/seed*")))
    lacking = (model.folder for model in models if model.card.exists() and not model.decoding.exists())
    found = {folder: scored for folder in lacking if (scored := _scored_decoding(study, folder))}

    def write() -> None:
        for folder, scored in found.items():
            write_record(ModelPaths(folder).decoding, "model", {"settings": read_record(scored, "results")["settings"]})

    if found:
        yield Step(f"Record beside each model the decoding that it was scored with: {len(found)}.", write)


def _scored_decoding(study: Study, folder: Path) -> Path | None:
    _, name, _, dataset, row, seed = folder.parts
    paths = ResultPaths(name)
    if name == study.name and dataset in study.datasets and row in study.trainings:
        trials, split = study.variants_of(row), study.datasets[dataset].validation
        if len(trials) > 1 and not all(
            run.scores.exists() for each in trials for run in runs_of(study, dataset, split, each)
        ):
            return None
        row = best_of(study, dataset, trials)
    elif ".beam-" in row or ".block_ngrams-" in row:  # a trial whose sweep's best only its own study knows
        return None
    return scored if (scored := paths.evaluations / dataset / row / seed / "decoding.json").exists() else None
