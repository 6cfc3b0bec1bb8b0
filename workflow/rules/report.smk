# From scores to tables, curves, the report and MLflow. Jobs of a few seconds are local, to skip a cluster's queue.


include: "../helpers/report.smk"


rule score_table:
    """Writes a table that is declared under `tables`: a built-in one, or the user's."""
    input:
        scores_in_table,
        lambda w: expand(DATA.coverage, dataset={name for name, _ in PLANS[w.table].splits}),
    output:
        table=table_files("{table}", "scores", table="{table}"),
        notes=report(RESULTS.table_notes("{table}"), category="Notes"),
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
        decoding=lambda w: decodings(STUDY.variants),
        code=code_of("score_table"),
        vltint=job_command,
    shell:
        "{params.vltint} score_table {log:q}"


rule sweep_table:
    """Writes and draws the validation scores of a sweep's trials."""
    input:
        scores_in_sweep,
        DATA.coverage,
    output:
        table=table_files("sweep.{sweep}.{dataset}", "{dataset}", table="sweep {sweep}"),
        notes=report(RESULTS.table_notes("sweep.{sweep}.{dataset}"), category="Notes"),
        plots=table_files("sweep.{sweep}.{dataset}", "{dataset}", ("png", "pdf"), table="sweep {sweep}"),
    log:
        f"{LOGS}/sweep_table/{{sweep}}/{{dataset}}.log",
    localrule: True
    threads: threads_for("sweep_table")
    resources:
        **resources_for("sweep_table"),
    params:
        shown=shown_settings,
        decoding=lambda w: decodings(STUDY.variants),
        code=code_of("sweep_table"),
        vltint=job_command,
    shell:
        "{params.vltint} sweep_table {log:q}"


rule cost_table:
    """Writes each variant's size, operations and times."""
    input:
        of_each_training(MODEL.run),
        rules.time_variants.output.timing,
    output:
        table=table_files("cost.{dataset}", "{dataset}", table="cost"),
        notes=report(RESULTS.table_notes("cost.{dataset}"), category="Notes"),
    log:
        f"{LOGS}/cost_table/{{dataset}}.log",
    localrule: True
    threads: threads_for("cost_table")
    resources:
        **resources_for("cost_table"),
    params:
        shown=shown_settings,
        code=code_of("cost_table"),
        vltint=job_command,
    shell:
        "{params.vltint} cost_table {log:q}"


rule diagnosis_table:
    """Writes which of the sample's words each variant gets right."""
    input:
        predictions_of_models,
        lambda w: data_of(w).usable(dataset_of(w).evaluated[-1]),
    output:
        table=table_files("diagnosis.{dataset}", "{dataset}", table="diagnosis"),
        notes=report(RESULTS.table_notes("diagnosis.{dataset}"), category="Notes"),
    log:
        f"{LOGS}/diagnosis_table/{{dataset}}.log",
    localrule: True
    threads: threads_for("diagnosis_table")
    resources:
        **resources_for("diagnosis_table"),
    params:
        shown=shown_settings,
        code=code_of("diagnosis_table"),
        vltint=job_command,
    shell:
        "{params.vltint} diagnosis_table {log:q}"


rule gather_tables:
    """Gathers the tables into one LaTeX document, and writes the works that they cite."""
    input:
        all_tables("tex"),
        [RESULTS.table_notes(name) for name in catalogue.table_names(STUDY)],
    output:
        document=report(RESULTS.table("all", "tex"), category="Tables", subcategory="all", labels={"format": "tex"}),
        citations=report(RESULTS.citations, category="Tables", subcategory="all", labels={"format": "bib"}),
    log:
        f"{LOGS}/gather_tables.log",
    localrule: True
    threads: threads_for("gather_tables")
    resources:
        **resources_for("gather_tables"),
    params:
        shown=shown_settings,
        order=lambda w: named(tables=list(catalogue.table_names(STUDY))),
        citations=lambda w: named(citations=fingerprints.sha256(CITATIONS)[:20]),
        code=code_of("gather_tables"),
        vltint=job_command,
    shell:
        "{params.vltint} gather_tables {log:q}"


rule curves:
    """Draws the training curves, and copies their figures for `dvc plots`."""
    input:
        of_each_training(MODEL.history),
    output:
        of_each_training(RESULTS.curve("{dataset}", "{variant}", "{seed}")),
        picture=report(RESULTS.curves_picture("{dataset}"), category="Curves", labels={"data set": "{dataset}"}),
    log:
        f"{LOGS}/curves/{{dataset}}.log",
    localrule: True
    threads: threads_for("curves")
    resources:
        **resources_for("curves"),
    params:
        shown=shown_settings,
        code=code_of("curves"),
        vltint=job_command,
    shell:
        "{params.vltint} curves {log:q}"


rule draw_figure:
    """Draws a figure that is declared under `figures`."""
    input:
        figure_inputs,
    output:
        figure=report(RESULTS.figure("{figure}"), category="Figures", labels={"figure": "{figure}"}),
    log:
        f"{LOGS}/draw_figure/{{figure}}.log",
    wildcard_constraints:
        figure=one_of(FIGURES),
    threads: threads_for("draw_figure")
    resources:
        **resources_for("draw_figure"),
    params:
        declared=figure_params,
        shown=shown_settings,
        code=code_of("draw_figure", classes_in_figure),
        vltint=job_command,
    shell:
        "{params.vltint} draw_figure {log:q}"


rule summary:
    """Writes every mean score, and the few that DVC shows."""
    input:
        SCORES,
    output:
        summary=RESULTS.summary,
        metrics=RESULTS.metrics,
    log:
        f"{LOGS}/summary.log",
    localrule: True
    threads: threads_for("summary")
    resources:
        **resources_for("summary"),
    params:
        shown=shown_settings,
        code=code_of("summary"),
        vltint=job_command,
    shell:
        "{params.vltint} summary {log:q}"


rule html_report:
    """Writes the tables, the curves and examples as one page."""
    input:
        all_tables("html"),
        [RESULTS.table(name, "png") for name in catalogue.sweep_tables(STUDY)],
        predictions_in_report,
        expand([RESULTS.curves_picture("{dataset}"), RESULTS.attention("{dataset}")], dataset=TRAINED_ON),
        expand(DATA.frames, dataset=DATASETS),
        [DataPaths(STUDY.name, name).usable(split) for name, split in STUDY.scored_splits],
        SCORES,  # which choose a sweep's trial
    output:
        report=report(RESULTS.report, category="Overview", labels={"page": "tables, curves and examples"}),
    log:
        f"{LOGS}/html_report.log",
    threads: threads_for("html_report")
    resources:
        **resources_for("html_report"),
    params:
        shown=shown_settings,
        frames=lambda w: named(share_frames=STUDY.share_frames, figures=list(FIGURES)),
        template=lambda w: named(template=fingerprints.sha256(PACKAGE / "reporting/report.html.jinja")[:20]),
        code=code_of("html_report"),
        vltint=job_command,
    shell:
        "{params.vltint} html_report {log:q}"


rule track:
    """Brings MLflow level with the result files."""
    input:
        SCORES,
        expand(DATA.coverage, dataset=DATASETS),
        of_each_training([MODEL.run, MODEL.history], dataset=DATASETS),
    output:
        state=RESULTS.mirror_state,
    log:
        f"{LOGS}/track.log",
    localrule: True
    threads: threads_for("track")
    resources:
        **resources_for("track"),
    params:
        shown=shown_settings,
        decoding=lambda w: decodings(STUDY.variants),
        server=lambda w: named(server=name_of_address(server() or "")),
        attempt=mirror_attempt,
        code=code_of("track"),
        vltint=job_command,
    shell:
        "{params.vltint} track {log:q} {params.attempt:q}"
