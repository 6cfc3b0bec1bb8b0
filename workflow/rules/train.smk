# From features to models.


def training_settings(wildcards):
    variant, max_events = STUDY.variants[wildcards.variant], dataset_of(wildcards).max_events
    return named(model=variant.model, loss=variant.loss, training=variant.training, max_events=max_events)


rule train:
    """Trains one variant with one seed, resuming from its checkpoint under .vltint/ if it has one."""
    input:
        splits=lambda w: per_split(DATA + "/usable/{split}.json", ["train", dataset_of(w).validation]),
        text=DATA + "/text.safetensors",
        sentences=DATA + "/sentences.safetensors",
        index=ancient(DATA + "/index.json"),
    output:
        weights=MODEL + "/model.safetensors",
        card=MODEL + "/model.json",
        history=MODEL + "/history.csv",
        record=MODEL + "/run.json",
    log:
        LOGS + "/train/{dataset}/{variant}/{seed}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        variant=one_of(STUDY.variants),
        seed=one_of(STUDY.seeds),
    threads: threads_for("train")
    resources:
        **resources_for("train"),
    params:
        settings=training_settings,
        features=lambda w: features_read(w, w.variant, ["train", dataset_of(w).validation]),
        extractor=lambda w: from_index(w, ("extractor",)),
        code=code_of("train", lambda w: decoder_of(w.variant)),
    shell:
        "{JOB} train dataset={wildcards.dataset} variant={wildcards.variant} "
        "seed={wildcards.seed} --code {params.code:q} --log {log}"
