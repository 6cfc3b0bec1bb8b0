# The input and params functions of rules/report.smk.
from vltint._base import fingerprints
from vltint._base.files import read_record
from vltint._base.layout import ResultPaths
from vltint._base.secrets import name_of_address
from vltint._workflow.code.sources import PACKAGE
from vltint.reporting import catalogue, local_store
from vltint.reporting.notes import features_note
from vltint.reporting.results import scored_files
from vltint.reporting.mlflow_store import server

PATHS = ResultPaths(STUDY.name)
SCORED = [scored for scored, _ in scored_files(STUDY)]
SCORES = [str(PATHS.scores(*scored)) for scored in SCORED]
PLANS = catalogue.plans(STUDY)
TABLES = expand(f"{RESULTS}/tables/{{name}}", name=list(catalogue.table_names(STUDY)))


def table_files(name, subcategory, suffixes=("tex", "md", "csv"), **labels):
    files = {suffix: f"{RESULTS}/tables/{name}.{suffix}" for suffix in suffixes}
    place = {"category": "Tables", "subcategory": subcategory}
    return [report(file, **place, labels={**labels, "format": suffix}) for suffix, file in files.items()]


def with_statistics(scored_files):
    return [str(path(*scored)) for scored in scored_files for path in (PATHS.scores, PATHS.statistics)]


def scores_in_table(wildcards):
    return with_statistics(catalogue.files_read(STUDY, PLANS[wildcards.table]))


def scores_in_sweep(wildcards):
    place, trials = (wildcards.dataset, dataset_of(wildcards).validation), STUDY.sweeps[wildcards.sweep]
    return with_statistics(s for s in SCORED if (s.dataset, s.split) == place and STUDY.variant_of(s.row) in trials)


def declaration(wildcards):
    plan = PLANS[wildcards.table]
    return named(table=plan.settings, lines=catalogue.lines(STUDY, plan))


def of_each_run(pattern, **wildcards):
    runs = {"row": STUDY.variants} if "{row}" in pattern else {"variant": STUDY.trainings}
    return expand(pattern, **(runs | {"seed": STUDY.seeds} | wildcards), allow_missing=True)


def last_split(wildcards):
    return dataset_of(wildcards).evaluated[-1]


def shown_settings(wildcards):
    """The settings that titles and captions state, or that order the rows."""
    return named(
        datasets=[[name, d.title, d.evaluated, d.validation, d.missing_videos, d.protocols] for name, d in DATASETS.items()],
        sources=[bool(d.synthetic) for d in DATASETS.values()],
        features=[features_note(STUDY, name) for name in DATASETS],
        rows=[*STUDY.seeded_rows, *STUDY.controls, *STUDY.systems],
        seeds=STUDY.seeds,
        sweeps=STUDY.sweeps,
        names=fingerprints.of_value({row: printed.model_dump() for row, printed in STUDY.names.items()}),
    )


def mirror_attempt(wildcards):
    """Goes up when MLflow was out of reach or something local is deleted, which makes the job run again."""
    last = read_record(PATHS.mirror_state, "results") if PATHS.mirror_state.exists() else {"attempt": 0}
    is_level = last.get("is_level") and (server() or local_store.is_as_seen(PATHS.mirror_state, last["artifacts"]))
    return f"attempt={last['attempt'] + (not is_level)}"
