# From features to models.
include: "../helpers/train.smk"


rule train:
    """Trains one variant with one seed, resuming from its checkpoint under .vltint/ if it has one."""
    input:
        splits=lambda w: per_split(f"{DATA}/usable/{{split}}.json", ["train", dataset_of(w).validation]),
        text=f"{DATA}/text.safetensors",
        sentences=f"{DATA}/sentences.safetensors",
        stream_words=lambda w: list(map(str, locations.stream_words(STUDY, w.dataset, w.variant).values())),
        start=start_in_study,
        index=ancient(f"{DATA}/index.json"),
    output:
        # The last good model stays until a training has finished.
        weights=update(f"{MODEL}/model.safetensors"),
        card=update(f"{MODEL}/model.json"),
        history=update(f"{MODEL}/history.csv"),
        record=update(f"{MODEL}/run.json"),
    log:
        f"{LOGS}/train/{{dataset}}/{{variant}}/{{seed}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        variant=one_of(STUDY.trainings),
        seed=one_of(STUDY.seeds),
    threads: threads_for("train")
    resources:
        **resources_for("train"),
    params:
        settings=training_settings,
        start=start_settings,
        features=lambda w: features_read(w, w.variant, ["train", dataset_of(w).validation]),
        extractor=lambda w: from_index(w, ("extractor",)),
        code=code_of("train", lambda w: STUDY.variants[w.variant].classes.values()),
        vltint=vltint_job,
    shell:
        "{params.vltint} train dataset={wildcards.dataset} variant={wildcards.variant} "
        "seed={wildcards.seed} --code {params.code:q} --log {log}"


rule pack_model:
    """Puts beside a model the decoding that it is scored with, and a copy of the user's modules that it needs."""
    input:
        card=f"{MODEL}/model.json",
        scores=scores_to_choose_by,
    output:
        update(f"{MODEL}/decoding.json"),
    log:
        f"{LOGS}/pack_model/{{dataset}}/{{variant}}/{{seed}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        variant=one_of(STUDY.trainings),
        seed=one_of(STUDY.seeds),
    localrule: True
    threads: threads_for("pack_model")
    resources:
        **resources_for("pack_model"),
    params:
        decoding=lambda w: named(**{f"{row}.decoding": STUDY.variants[row].decoding for row in STUDY.rows_of(w.variant)}),
        code=code_of("pack_model", lambda w: STUDY.classes_to_caption(w.dataset, w.variant)),
        vltint=vltint_job,
    shell:
        "{params.vltint} pack_model dataset={wildcards.dataset} variant={wildcards.variant} "
        "seed={wildcards.seed} --log {log}"
