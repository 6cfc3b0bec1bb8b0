# From scores to tables, curves, the report and MLflow. Jobs of a few seconds are local, to skip a cluster's queue.
include: "../helpers/report.smk"


rule score_table:
    """Writes a table that is declared under `tables`: a built-in one, or the user's."""
    input:
        scores=scores_in_table,
        coverage=lambda w: expand(f"{DATA}/coverage.json", dataset={name for name, _ in PLANS[w.table].splits}),
    output:
        table_files("{table}", "scores", table="{table}"),
    log:
        f"{LOGS}/score_table/{{table}}.log",
    wildcard_constraints:
        table=one_of(PLANS),
    localrule: True
    threads: threads_for("score_table")
    resources:
        **resources_for("score_table"),
    params:
        declared=declaration,
        shown=shown_settings,
        decoding=decoding_notes,
        code=code_of("score_table"),
        vltint=vltint_job,
    shell:
        "{params.vltint} score_table table={wildcards.table} --log {log}"


rule sweep_table:
    """Writes and draws the validation scores of a sweep's trials."""
    input:
        scores=scores_in_sweep,
        coverage=f"{DATA}/coverage.json",
    output:
        table_files("sweep.{sweep}.{dataset}", "{dataset}", ("tex", "md", "csv", "png", "pdf"), table="sweep {sweep}"),
    log:
        f"{LOGS}/sweep_table/{{sweep}}/{{dataset}}.log",
    wildcard_constraints:
        sweep=one_of(STUDY.sweeps),
        dataset=one_of(DATASETS),
    localrule: True
    threads: threads_for("sweep_table")
    resources:
        **resources_for("sweep_table"),
    params:
        shown=shown_settings,
        decoding=decoding_notes,
        code=code_of("sweep_table"),
        vltint=vltint_job,
    shell:
        "{params.vltint} sweep_table sweep={wildcards.sweep} dataset={wildcards.dataset} --log {log}"


rule cost_table:
    """Writes each variant's size, operations and times."""
    input:
        trainings=of_each_run(f"{MODEL}/run.json"),
        timing=rules.time_variants.output,
    output:
        table_files("cost.{dataset}", "{dataset}", table="cost"),
    log:
        f"{LOGS}/cost_table/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    localrule: True
    threads: threads_for("cost_table")
    resources:
        **resources_for("cost_table"),
    params:
        shown=shown_settings,
        code=code_of("cost_table"),
        vltint=vltint_job,
    shell:
        "{params.vltint} cost_table dataset={wildcards.dataset} --log {log}"


rule diagnosis_table:
    """Writes which of the sample's words each variant gets right."""
    input:
        predictions=lambda w: of_each_run(
            f"{EVALUATION}/predictions.{{split}}.json", row=STUDY.seeded_rows, split=last_split(w)
        ),
        captions=lambda w: per_split(f"{DATA}/usable/{{split}}.json", last_split(w)),
    output:
        table_files("diagnosis.{dataset}", "{dataset}", table="diagnosis"),
    log:
        f"{LOGS}/diagnosis_table/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(name for name, d in DATASETS.items() if d.synthetic),
    localrule: True
    threads: threads_for("diagnosis_table")
    resources:
        **resources_for("diagnosis_table"),
    params:
        shown=shown_settings,
        code=code_of("diagnosis_table"),
        vltint=vltint_job,
    shell:
        "{params.vltint} diagnosis_table dataset={wildcards.dataset} --log {log}"


rule gather_tables:
    """Gathers the tables into one LaTeX document."""
    input:
        [f"{table}.tex" for table in TABLES],
    output:
        report(f"{RESULTS}/tables/all.tex", category="Tables", subcategory="all", labels={"format": "tex"}),
    log:
        f"{LOGS}/gather_tables.log",
    localrule: True
    threads: threads_for("gather_tables")
    resources:
        **resources_for("gather_tables"),
    params:
        shown=shown_settings,
        order=lambda w: named(tables=TABLES),
        code=code_of("gather_tables"),
        vltint=vltint_job,
    shell:
        "{params.vltint} gather_tables --log {log}"


rule curves:
    """Draws the training curves, and copies their figures for `dvc plots`."""
    input:
        of_each_run(f"{MODEL}/history.csv"),
    output:
        picture=report(f"{RESULTS}/curves/{{dataset}}.png", category="Curves", labels={"data set": "{dataset}"}),
        figures=of_each_run(f"{RESULTS}/curves/{{dataset}}/{{variant}}.seed{{seed}}.csv"),
    log:
        f"{LOGS}/curves/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    localrule: True
    threads: threads_for("curves")
    resources:
        **resources_for("curves"),
    params:
        shown=shown_settings,
        code=code_of("curves"),
        vltint=vltint_job,
    shell:
        "{params.vltint} curves dataset={wildcards.dataset} --log {log}"


rule summary:
    """Writes every mean score, and the few that DVC shows."""
    input:
        SCORES,
    output:
        summary=f"{RESULTS}/summary.json",
        metrics=f"{RESULTS}/metrics.json",
    log:
        f"{LOGS}/summary.log",
    localrule: True
    threads: threads_for("summary")
    resources:
        **resources_for("summary"),
    params:
        shown=shown_settings,
        code=code_of("summary"),
        vltint=vltint_job,
    shell:
        "{params.vltint} summary --log {log}"


rule html_report:
    """Writes the tables, the curves and examples as one page."""
    input:
        tables=[f"{table}.{suffix}" for table in TABLES for suffix in ("csv", "md")],
        scores=SCORES,  # which change with another system's predictions
        curves=expand(rules.curves.output.picture, dataset=DATASETS),
        frames=expand(rules.pick_frames.output, dataset=DATASETS),
        attention=expand(rules.inspect_attention.output, dataset=DATASETS),
        captions=[f"data/{STUDY.name}/{name}/usable/{split}.json" for name, d in DATASETS.items() for split in d.evaluated],
        predictions=[str(PATHS.predictions(*s)) for s in SCORED if s.seed == STUDY.seeds[0]],
    output:
        report(f"{RESULTS}/report.html", category="Overview", labels={"page": "tables, curves and examples"}),
    log:
        f"{LOGS}/html_report.log",
    threads: threads_for("html_report")
    resources:
        **resources_for("html_report"),
    params:
        shown=shown_settings,
        frames=lambda w: named(share_frames=STUDY.share_frames),
        template=lambda w: named(template=fingerprints.sha256(PACKAGE / "reporting/report.html.jinja")[:20]),
        code=code_of("html_report"),
        vltint=vltint_job,
    shell:
        "{params.vltint} html_report --log {log}"


rule track:
    """Brings MLflow level with the result files."""
    input:
        scores=SCORES,
        coverage=expand(f"{DATA}/coverage.json", dataset=DATASETS),
        trainings=of_each_run(f"{MODEL}/{{file}}", dataset=DATASETS, file=["run.json", "history.csv"]),
    output:
        str(PATHS.mirror_state),
    log:
        f"{LOGS}/track.log",
    localrule: True
    threads: threads_for("track")
    resources:
        **resources_for("track"),
    params:
        shown=shown_settings,
        decoding=decoding_notes,
        server=lambda w: named(server=name_of_address(server() or "")),
        attempt=mirror_attempt,
        code=code_of("track"),
        vltint=vltint_job,
    shell:
        "{params.vltint} track {params.attempt} --log {log}"
