# The input and params functions of rules/report.smk.
from vltint._base import fingerprints
from vltint._base.files import read_record
from vltint._base.secrets import name_of_address
from vltint._study.figures import plan_figure, trials_of
from vltint._workflow.code.sources import PACKAGE
from vltint.config.shipped import CITATIONS
from vltint.reporting import catalogue, local_store
from vltint.reporting.blocks import features_note
from vltint.reporting.results import scored_runs
from vltint.reporting.mlflow_store import server

SCORED = list(scored_runs(STUDY))
SCORES = [scored.scores for scored in SCORED]
PLANS = catalogue.plans(STUDY)
FIGURES = {name: plan_figure(STUDY, name) for name in STUDY.figures}
TRAINED_ON = list(DATASETS) if STUDY.variants else []


def all_tables(*suffixes):
    return [RESULTS.table(name, suffix) for name in catalogue.table_names(STUDY) for suffix in suffixes]


def table_files(name, subcategory, suffixes=("tex", "md", "csv", "html"), **labels):
    place = {"category": "Tables", "subcategory": subcategory}
    return [report(RESULTS.table(name, suffix), **place, labels={**labels, "format": suffix}) for suffix in suffixes]


def with_statistics(runs):
    return [path for scored in runs for path in (scored.scores, scored.statistics)]


def scores_in_table(wildcards):
    return with_statistics(catalogue.runs_read(STUDY, PLANS[wildcards.table]))


def scores_in_sweep(wildcards):
    place, trials = (wildcards.dataset, dataset_of(wildcards).validation), STUDY.sweeps[wildcards.sweep]
    return with_statistics(s for s in SCORED if (s.dataset, s.split) == place and STUDY.rows[s.row].variant in trials)


def declaration(wildcards):
    plan = PLANS[wildcards.table]
    return named(table=plan.settings, lines=[line.row for line in catalogue.lines(STUDY, plan)])


def of_each_training(pattern, **wildcards):
    runs = ({"variant": variant, "seed": seed} for variant, seed in STUDY.training_runs)
    return [file for run in runs for file in expand(pattern, **run, **wildcards, allow_missing=True)]


def predictions_of_models(wildcards):
    place = wildcards.dataset, dataset_of(wildcards).evaluated[-1]
    return [s.predictions for s in SCORED if (s.dataset, s.split) == place and (row := STUDY.rows[s.row]).variant and row.is_listed]


def lost_runs():
    return {scored for scored, file in SYSTEM_FILES.items() if file in files_without_rule() and file.is_lost}


def predictions_in_report(wildcards):
    """Each row's first run, unless its file is lost."""
    lost = lost_runs()
    runs = (runs_of(STUDY, *split, name)[:1] for split in STUDY.scored_splits for name in STUDY.rows)
    return [scored.predictions for first in runs for scored in first if scored not in lost]


def trials_in_figure(wildcards):
    return [trial for row in FIGURES[wildcards.figure].rows for trial in trials_of(STUDY, row)]


def figure_inputs(wildcards):
    (figure, name, _, has_frames), trials = FIGURES[wildcards.figure], trials_in_figure(wildcards)
    data, runs = DataPaths(STUDY.name, name), [s for s in SCORED if s.dataset == name and s.row in trials]
    files = [s.scores for s in runs if STUDY.sweep_of(s.row) != s.row]  # which choose a sweep's trial
    models = [RESULTS.model(name, STUDY.model_of(s.row), s.seed) for s in runs if s.row in STUDY.variants]
    if figure.kind == "curves":
        return files + [model.history for model in models]
    files += [data.frames, *map(data.usable, DATASETS[name].all_splits)]
    files += ancient([*listing_of(name), *raw_videos(name)]) if has_frames else []
    if figure.kind == "paragraphs":
        return files + [scored.predictions for scored in runs if scored not in lost_runs()]
    return files + [data.index, *(model.card for model in models), *ancient([model.weights for model in models])]


def figure_params(wildcards):
    plan = FIGURES[wildcards.figure]
    return named(figure=plan.settings, drawn=plan.rows, has_frames=plan.has_frames)


def classes_in_figure(wildcards):
    """A model's own parts decide what it keeps."""
    is_run = FIGURES[wildcards.figure].settings.kind in ("agents", "words")
    trials = trials_in_figure(wildcards) if is_run else []
    return sorted({name for trial in trials for name in STUDY.variants[trial].model.classes.values()})


def shown_settings(wildcards):
    """The settings that titles and captions state, or that order the rows."""
    return named(
        datasets=[[name, d.title, d.evaluated, d.validation, d.missing_videos, d.protocols] for name, d in DATASETS.items()],
        sources=[bool(d.synthetic) for d in DATASETS.values()],
        features=[features_note(STUDY, name) for name in DATASETS],
        published=fingerprints.of_value([d.model_dump(include={"published", "main_rows"}) for d in DATASETS.values()]),
        rows=[name for name, row in STUDY.rows.items() if row.is_listed],
        explanations=fingerprints.of_value([row.explanation for row in STUDY.rows.values()]),
        seeds=STUDY.seeds,
        layout=STUDY.layout,
        sweeps=STUDY.sweeps,
        names=fingerprints.of_value({row: printed.model_dump() for row, printed in STUDY.names.items()}),
    )


def mirror_attempt(wildcards):
    """Goes up when MLflow was out of reach or something local is deleted, which makes the job run again."""
    last = read_record(RESULTS.mirror_state, "results") if RESULTS.mirror_state.exists() else {"attempt": 0}
    is_level = last.get("is_level") and (server() or local_store.is_as_seen(RESULTS.mirror_state, last["artifacts"]))
    return f"attempt={last['attempt'] + (not is_level)}"
