# The input and params functions of rules/evaluate.smk.

from collections import defaultdict
from functools import cache

from vltint._base.layout import ModelPaths, file_name, run_name, seed_of
from vltint._workflow.checks import given_files

SYSTEM_FILES = locations.system_files(STUDY)


def rows_by_splits():
    """The rows that have a job for these splits of a data set, by the data set and the splits."""
    groups = defaultdict(list)
    for name in DATASETS:
        for row in STUDY.rows.values():
            for splits in row.job_splits(name):
                groups[name, splits].append(row)
    return groups.items()


def is_whole(name, splits):
    return list(splits) == DATASETS[name].evaluated


def for_splits(step, name, splits):
    return for_dataset(step, name) if is_whole(name, splits) else f"{step}_for_{name}_{'_'.join(splits)}"


def log_of(step, name, splits):
    return f"{LOGS}/{step}/{{dataset}}/{{row}}/{{run}}{'' if is_whole(name, splits) else '/' + '_'.join(splits)}.log"


def runs_of_any(rows):
    return one_of({run_name(seed) for row in rows for seeds in row.seeds.values() for seed in seeds})


@cache
def files_without_rule():
    """Not known before planning, since the user's rules follow ours."""
    return given_files(STUDY, workflow.rules).values()


def files_of(wildcards, splits):
    """The files that a run is given as."""
    run = wildcards.dataset, STUDY.row_in(wildcards.row).name, seed_of(wildcards.run)
    return [file for each, file in SYSTEM_FILES.items() if (each.dataset, each.row, each.seed) == run and each.split in splits]


def lost_files(wildcards, splits):
    """A file that is gone without a copy has no predictions. Its scores stay as they are."""
    return [file for file in files_of(wildcards, splits) if file in files_without_rule() and file.is_lost]


def prediction_inputs(splits, wildcards):
    """A file of the user's is an input if a rule makes it, and otherwise a param."""
    row = STUDY.row_in(wildcards.row)
    inputs = dependencies.prediction_inputs(STUDY, wildcards.dataset, row, seed_of(wildcards.run), splits)
    if card := inputs.get("card"):
        inputs["weights"] = ancient(ModelPaths(card.parent).weights)
    if row.needs_frames:
        inputs["videos"] = ancient([*listing_of(wildcards.dataset), *raw_videos(wildcards.dataset)])
    inputs.setdefault("splits", ancient([data_of(wildcards).usable(split) for split in splits]))
    return inputs | {"made": [file.path for file in files_of(wildcards, splits) if file not in files_without_rule()]}


def prediction_params(splits, wildcards):
    given = [contents(file) for file in files_of(wildcards, splits) if file in files_without_rule()]
    return dependencies.prediction_params(STUDY, wildcards.dataset, STUDY.row_in(wildcards.row), splits) + given


def scoring_inputs(splits, wildcards):
    data = data_of(wildcards)
    references = data.usable if dataset_of(wildcards).missing_videos == "skip" else data.annotations
    predictions = [str(EVALUATION.predictions(split)).format(**wildcards) for split in splits]
    return {"predictions": [] if lost_files(wildcards, splits) else predictions, "references": list(map(references, splits))}


def scoring_params(splits, wildcards):
    metrics = {f"metrics.{name}": metric for name, metric in STUDY.metrics.items()}
    return named(protocols=dataset_of(wildcards).protocols, **metrics) + list(map(contents, lost_files(wildcards, splits)))


def model_of_first_seed(wildcards, variant):
    return RESULTS.model(wildcards.dataset, STUDY.model_of(variant), STUDY.seeds[0])
