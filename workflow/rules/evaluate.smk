# From rows to predictions and scores. vltint/systems/rows.py says what each row needs.


include: "../helpers/evaluate.smk"


for (name, splits), rows in rows_by_splits():

    rule predict:
        """Has one run of a row caption its splits, resuming if it was stopped."""
        name:
            for_splits("predict", name, splits)
        input:
            unpack(partial(prediction_inputs, splits)),
            index=ancient(DATA.index),
        output:
            predictions=[EVALUATION.predictions(split) for split in splits],
            timing=[EVALUATION.decoding] if is_whole(name, splits) else [],
        log:
            log_of("predict", name, splits),
        wildcard_constraints:
            dataset=one_of([name]),
            row=one_of(file_name(row.name) for row in rows),
            run=runs_of_any(rows),
        threads: threads_for("predict")
        resources:
            **resources_for("predict"),
        params:
            settings=partial(prediction_params, splits),
            code=code_of("predict", lambda w: STUDY.classes_to_predict(STUDY.row_in(w.row))),
            vltint=job_command,
        shell:
            "{params.vltint} predict {log:q} {params.code:q}"

    rule score:
        """Scores those predictions under each protocol, and resamples them."""
        name:
            for_splits("score", name, splits)
        input:
            unpack(partial(scoring_inputs, splits)),
        output:
            scores=[EVALUATION.scores(split) for split in splits],
            statistics=[EVALUATION.statistics(split) for split in splits],
        log:
            log_of("score", name, splits),
        wildcard_constraints:
            dataset=one_of([name]),
            row=one_of(file_name(row.name) for row in rows),
            run=runs_of_any(rows),
        threads: threads_for("score")
        resources:
            **resources_for("score"),
        params:
            settings=partial(scoring_params, splits),
            code=code_of("score", lambda w: [each.metric for each in STUDY.metrics.values()]),
            vltint=job_command,
        shell:
            "{params.vltint} score {log:q}"


rule inspect_attention:
    """Records which agents and scene words the lead variant keeps, in the report's frames."""
    input:
        card=lambda w: model_of_first_seed(w, STUDY.lead).card,
        weights=lambda w: ancient(model_of_first_seed(w, STUDY.lead).weights),
        frames=DATA.frames,
        index=ancient(DATA.index),
    output:
        attention=RESULTS.attention("{dataset}"),
    log:
        f"{LOGS}/inspect_attention/{{dataset}}.log",
    threads: threads_for("inspect_attention")
    resources:
        **resources_for("inspect_attention"),
    params:
        features=lambda w: from_index(w, ("fingerprints", dataset_of(w).validation)),
        code=code_of("inspect_attention", lambda w: STUDY.variants[STUDY.lead].model.classes.values()),
        vltint=job_command,
    shell:
        "{params.vltint} inspect_attention {log:q}"


rule time_variants:
    """Times each variant's training and decoding for the cost table, in turns, with no other job beside it."""
    input:
        lambda w: [model_of_first_seed(w, name).card for name in STUDY.trainings],
        training=ancient(DATA.usable("train")),
        validation=lambda w: ancient(data_of(w).usable(dataset_of(w).validation)),
        text=ancient(DATA.text),
        sentences=ancient(DATA.sentence_vectors),
        index=ancient(DATA.index),
    output:
        timing=RESULTS.timing("{dataset}"),
    log:
        f"{LOGS}/time_variants/{{dataset}}.log",
    threads: lambda w: threads_for("time_variants")(w) if launch.on_cluster(workflow) else workflow.cores
    resources:
        **resources_for("time_variants"),
    params:
        decoding=lambda w: decodings(STUDY.variants),
        code=code_of("time_variants", lambda w: sorted({c for v in STUDY.variants.values() for c in v.classes.values()})),
        vltint=job_command,
    shell:
        "{params.vltint} time_variants {log:q}"
