# From models to predictions and scores. A row is a variant, with its own videos or swapped ones, and a control has no model.
include: "../helpers/evaluate.smk"


for name, dataset in DATASETS.items():

    rule predict:
        """Captions every split but the training one."""
        name:
            for_dataset("predict", name)
        input:
            unpack(lambda w: model_files(w.dataset, STUDY.model_of(w.row), w.seed)),
            splits=lambda w: ancient(per_split(f"{DATA}/usable/{{split}}.json", splits_read(w))),
            index=ancient(f"{DATA}/index.json"),
        output:
            predictions=per_split(f"{EVALUATION}/predictions.{{split}}.json", dataset.evaluated),
            timing=f"{EVALUATION}/decoding.json",
        log:
            f"{LOGS}/predict/{{dataset}}/{{row}}/{{seed}}.log",
        wildcard_constraints:
            dataset=one_of([name]),
            row=one_of(STUDY.seeded_rows + STUDY.swap_checks),
            seed=one_of(STUDY.seeds),
        threads: threads_for("predict")
        resources:
            **resources_for("predict"),
        params:
            settings=lambda w: named(decoding=STUDY.variants[STUDY.variant_of(w.row)].decoding),
            events=events_read,
            features=lambda w: features_read(w, STUDY.variant_of(w.row), splits_read(w)),
            code=code_of("predict", lambda w: model_classes(STUDY.variant_of(w.row))),
            vltint=vltint_job,
        shell:
            "{params.vltint} predict dataset={wildcards.dataset} row={wildcards.row} seed={wildcards.seed} --log {log}"

    rule score:
        """Scores those predictions under each protocol, and resamples them."""
        name:
            for_dataset("score", name)
        input:
            predictions=per_split(f"{EVALUATION}/predictions.{{split}}.json", dataset.evaluated),
            references=lambda w: references(w, dataset_of(w).evaluated),
        output:
            scores=per_split(f"{EVALUATION}/scores.{{split}}.json", dataset.evaluated),
            statistics=per_split(f"{EVALUATION}/statistics.{{split}}.safetensors", dataset.evaluated),
        log:
            f"{LOGS}/score/{{dataset}}/{{row}}/{{seed}}.log",
        wildcard_constraints:
            dataset=one_of([name]),
            row=one_of(STUDY.seeded_rows + STUDY.swap_checks),
            seed=one_of(STUDY.seeds),
        threads: threads_for("score")
        resources:
            **resources_for("score"),
        params:
            settings=protocols,
            code=code_of("score"),
            vltint=vltint_job,
        shell:
            "{params.vltint} score dataset={wildcards.dataset} row={wildcards.row} seed={wildcards.seed} --log {log}"


rule predict_control:
    """Writes a split's sentences without a model: the nearest training event's, or the first annotator's."""
    input:
        splits=lambda w: per_split(f"{DATA}/usable/{{split}}.json", splits_of_control(w)),
        index=ancient(f"{DATA}/index.json"),
    output:
        f"{CONTROL}/predictions.{{split}}.json",
    log:
        f"{LOGS}/predict_control/{{dataset}}/{{control}}/{{split}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        control=one_of(STUDY.controls),
        split=one_of(split for d in DATASETS.values() for split in d.evaluated),
    threads: threads_for("predict_control")
    resources:
        **resources_for("predict_control"),
    params:
        features=features_of_control,
        code=code_of("predict_control"),
        vltint=vltint_job,
    shell:
        "{params.vltint} predict_control dataset={wildcards.dataset} control={wildcards.control} "
        "split={wildcards.split} --log {log}"


rule score_control:
    """Scores them: the first annotator's against the second's alone."""
    input:
        predictions=rules.predict_control.output,
        references=lambda w: references(w, w.split),
    output:
        scores=f"{CONTROL}/scores.{{split}}.json",
        statistics=f"{CONTROL}/statistics.{{split}}.safetensors",
    log:
        f"{LOGS}/score_control/{{dataset}}/{{control}}/{{split}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        control=one_of(STUDY.controls),
        split=one_of(split for d in DATASETS.values() for split in d.evaluated),
    threads: threads_for("score_control")
    resources:
        **resources_for("score_control"),
    params:
        settings=protocols,
        code=code_of("score_control"),
        vltint=vltint_job,
    shell:
        "{params.vltint} score_control dataset={wildcards.dataset} control={wildcards.control} "
        "split={wildcards.split} --log {log}"


rule score_system:
    """Scores a predictions file listed under `systems`."""
    input:
        references=lambda w: references(w, w.split),
    output:
        scores=f"{RESULTS}/evaluations/{{dataset}}/{{system}}/given/scores.{{split}}.json",
        statistics=f"{RESULTS}/evaluations/{{dataset}}/{{system}}/given/statistics.{{split}}.safetensors",
    log:
        f"{LOGS}/score_system/{{dataset}}/{{system}}/{{split}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        system=one_of(system for _, system, _ in SYSTEMS),
        split=one_of(split for _, _, split in SYSTEMS),
    threads: threads_for("score_system")
    resources:
        **resources_for("score_system"),
    params:
        predictions=lambda w: contents(SYSTEMS[w.dataset, w.system, w.split]),
        settings=protocols,
        code=code_of("score_system"),
        vltint=vltint_job,
    shell:
        "{params.vltint} score_system dataset={wildcards.dataset} system={wildcards.system:q} "
        "split={wildcards.split} --log {log:q}"


rule inspect_attention:
    """Records which agents and scene words the lead variant keeps, in the report's frames."""
    input:
        unpack(lambda w: model_files(w.dataset, STUDY.lead, STUDY.seeds[0])),
        frames=f"{DATA}/frames.json",
        index=ancient(f"{DATA}/index.json"),
    output:
        f"{RESULTS}/evaluations/{{dataset}}/.attention.json",
    log:
        f"{LOGS}/inspect_attention/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("inspect_attention")
    resources:
        **resources_for("inspect_attention"),
    params:
        features=lambda w: from_index(w, ("fingerprints", dataset_of(w).validation)),
        code=code_of("inspect_attention", lambda w: model_classes(STUDY.lead)),
        vltint=vltint_job,
    shell:
        "{params.vltint} inspect_attention dataset={wildcards.dataset} --log {log}"


rule time_variants:
    """Times each variant's training and decoding for the cost table, in turns, with no other job beside it."""
    input:
        models=lambda w: [model_files(w.dataset, name, STUDY.seeds[0])["card"] for name in STUDY.trainings],
        splits=lambda w: ancient(per_split(f"{DATA}/usable/{{split}}.json", ["train", dataset_of(w).validation])),
        index=ancient(f"{DATA}/index.json"),
    output:
        f"{RESULTS}/evaluations/{{dataset}}/.timing.json",
    log:
        f"{LOGS}/time_variants/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: lambda w: threads_for("time_variants") if launch.on_cluster(workflow) else workflow.cores
    resources:
        **resources_for("time_variants"),
    params:
        decoding=decoding_notes,
        code=code_of("time_variants", lambda w: sorted({c for v in STUDY.variants.values() for c in v.classes.values()})),
        vltint=vltint_job,
    shell:
        "{params.vltint} time_variants dataset={wildcards.dataset} --log {log}"
