# From scores to tables, curves, the report and MLflow.
from vltint import _fingerprints
from vltint._files import read_record
from vltint._layout import ResultPaths
from vltint._workflow.code import PACKAGE
from vltint.metrics.protocols import PROTOCOLS
from vltint.reporting import catalogue
from vltint.reporting.results import scored_files
from vltint.reporting.tracking import LOCAL_STORE, server

PATHS = ResultPaths(STUDY.name)
SCORED = [scored for scored, _ in scored_files(STUDY)]
SCORES = [str(PATHS.scores(*scored)) for scored in SCORED]
TABLES = expand(RESULTS + "/tables/{name}", name=list(catalogue.table_names(STUDY)))


def table_files(name, subcategory, **labels):
    files = {suffix: f"{RESULTS}/tables/{name}.{suffix}" for suffix in ("tex", "md", "csv")}
    place = {"category": "Tables", "subcategory": subcategory}
    return [report(file, **place, labels={**labels, "format": suffix}) for suffix, file in files.items()]


def scores_in_table(wildcards):
    """Its rows', and the lead variant's, which they are tested against."""
    rows = (*catalogue.table_rows(STUDY, wildcards.dataset, wildcards.split, wildcards.table), STUDY.lead)
    shown = [s for s in SCORED if (s.dataset, s.split) == (wildcards.dataset, wildcards.split) and s.row in rows]
    return [str(path(*scored)) for scored in shown for path in (PATHS.scores, PATHS.statistics)]


def of_each_run(pattern, **wildcards):
    runs = {"row" if "{row}" in pattern else "variant": STUDY.variants, "seed": STUDY.seeds}
    return expand(pattern, **(runs | wildcards), allow_missing=True)


def last_split(wildcards):
    return dataset_of(wildcards).evaluated[-1]


def shown_settings(wildcards):
    """The settings that titles and captions state, or that order the rows."""
    return named(
        datasets=[
            [name, d.title, d.evaluated, d.validation, d.missing_videos, bool(d.synthetic), d.features and d.features.kind]
            for name, d in DATASETS.items()
        ],
        extractors=STUDY.extractors.name,
        rows=[*STUDY.variants, *STUDY.systems],
        seeds=STUDY.seeds,
    )


def decoding_notes(wildcards):
    return named(**{f"{name}.decoding": variant.decoding for name, variant in STUDY.variants.items()})


def mirror_attempt(wildcards):
    """Goes up when MLflow was out of reach or its database is gone, which makes the job run again."""
    last = read_record(PATHS.mirror_state, "results") if PATHS.mirror_state.exists() else {"attempt": 0}
    is_level = last.get("is_level") and (server() or LOCAL_STORE.exists())
    return f"attempt={last['attempt'] + (not is_level)}"


rule score_table:
    """Writes the main table or an ablation's, for one split and protocol."""
    input:
        scores=scores_in_table,
        coverage=DATA + "/coverage.json",
    output:
        table_files("{table}.{dataset}.{split}.{protocol}", "{dataset}, {split}", table="{table}", protocol="{protocol}"),
    log:
        LOGS + "/score_table/{table}/{dataset}/{split}/{protocol}.log",
    wildcard_constraints:
        table=one_of(catalogue.TITLES),
        dataset=one_of(DATASETS),
        split=one_of({scored.split for scored in SCORED}),
        protocol=one_of(PROTOCOLS),
    threads: threads_for("score_table")
    resources:
        **resources_for("score_table"),
    params:
        shown=shown_settings,
        decoding=decoding_notes,
        code=code_of("score_table"),
    shell:
        "{JOB} score_table table={wildcards.table} dataset={wildcards.dataset} split={wildcards.split} "
        "protocol={wildcards.protocol} --log {log}"


rule cost_table:
    """Writes each variant's size, operations and times."""
    input:
        trainings=of_each_run(MODEL + "/run.json"),
        decodings=of_each_run(EVALUATION + "/decoding.json"),
    output:
        table_files("cost.{dataset}", "{dataset}", table="cost"),
    log:
        LOGS + "/cost_table/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("cost_table")
    resources:
        **resources_for("cost_table"),
    params:
        shown=shown_settings,
        code=code_of("cost_table"),
    shell:
        "{JOB} cost_table dataset={wildcards.dataset} --log {log}"


rule diagnosis_table:
    """Writes which of the sample's words each variant gets right."""
    input:
        predictions=lambda w: of_each_run(
            EVALUATION + "/predictions.{split}.json", row=[*STUDY.variants, SWAPPED], split=last_split(w)
        ),
        captions=lambda w: per_split(DATA + "/usable/{split}.json", last_split(w)),
    output:
        table_files("diagnosis.{dataset}", "{dataset}", table="diagnosis"),
    log:
        LOGS + "/diagnosis_table/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(name for name, d in DATASETS.items() if d.synthetic),
    threads: threads_for("diagnosis_table")
    resources:
        **resources_for("diagnosis_table"),
    params:
        shown=shown_settings,
        code=code_of("diagnosis_table"),
    shell:
        "{JOB} diagnosis_table dataset={wildcards.dataset} --log {log}"


rule gather_tables:
    """Gathers the tables into one LaTeX document."""
    input:
        [f"{table}.tex" for table in TABLES],
    output:
        report(RESULTS + "/tables/all.tex", category="Tables", subcategory="all", labels={"format": "tex"}),
    log:
        LOGS + "/gather_tables.log",
    threads: threads_for("gather_tables")
    resources:
        **resources_for("gather_tables"),
    params:
        shown=shown_settings,
        code=code_of("gather_tables"),
    shell:
        "{JOB} gather_tables --log {log}"


rule curves:
    """Draws the training curves, and copies their figures for `dvc plots`."""
    input:
        of_each_run(MODEL + "/history.csv"),
    output:
        picture=report(RESULTS + "/curves/{dataset}.png", category="Curves", labels={"data set": "{dataset}"}),
        figures=of_each_run(RESULTS + "/curves/{dataset}/{variant}.seed{seed}.csv"),
    log:
        LOGS + "/curves/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("curves")
    resources:
        **resources_for("curves"),
    params:
        shown=shown_settings,
        code=code_of("curves"),
    shell:
        "{JOB} curves dataset={wildcards.dataset} --log {log}"


rule summary:
    """Writes every mean score, and the few that DVC shows."""
    input:
        SCORES,
    output:
        summary=RESULTS + "/summary.json",
        metrics=RESULTS + "/metrics.json",
    log:
        LOGS + "/summary.log",
    threads: threads_for("summary")
    resources:
        **resources_for("summary"),
    params:
        shown=shown_settings,
        code=code_of("summary"),
    shell:
        "{JOB} summary --log {log}"


rule html_report:
    """Writes the tables, the curves and examples as one page."""
    input:
        tables=[f"{table}.csv" for table in TABLES],
        curves=expand(rules.curves.output.picture, dataset=DATASETS),
        frames=expand(rules.pick_frames.output, dataset=DATASETS),
        attention=expand(rules.inspect_attention.output, dataset=DATASETS),
        captions=[f"data/{STUDY.name}/{name}/usable/{d.validation}.json" for name, d in DATASETS.items()],
        predictions=[str(PATHS.predictions(*s)) for s in SCORED if s.seed == STUDY.seeds[0]],
    output:
        report(RESULTS + "/report.html", category="Overview", labels={"page": "tables, curves and examples"}),
    log:
        LOGS + "/html_report.log",
    threads: threads_for("html_report")
    resources:
        **resources_for("html_report"),
    params:
        shown=shown_settings,
        template=lambda w: named(template=_fingerprints.sha256(PACKAGE / "reporting/report.html.jinja")[:20]),
        code=code_of("html_report"),
    shell:
        "{JOB} html_report --log {log}"


rule track:
    """Brings MLflow level with the result files."""
    input:
        scores=SCORES,
        trainings=of_each_run(MODEL + "/{file}", dataset=DATASETS, file=["run.json", "history.csv"]),
    output:
        str(PATHS.mirror_state),
    log:
        LOGS + "/track.log",
    localrule: True
    threads: threads_for("track")
    resources:
        **resources_for("track"),
    params:
        shown=shown_settings,
        decoding=decoding_notes,
        server=lambda w: named(server=_fingerprints.of_value(server())),
        attempt=mirror_attempt,
        code=code_of("track"),
    shell:
        "{JOB} track {params.attempt} --log {log}"
