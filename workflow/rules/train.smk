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
        weights=f"{MODEL}/model.safetensors",
        card=f"{MODEL}/model.json",
        history=f"{MODEL}/history.csv",
        record=f"{MODEL}/run.json",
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
