# From videos and captions to stored features.
#
# index.json hashes every split's features. Its readers take it as `ancient`, and the entries that they use as params.
include: "../helpers/features.smk"


rule extract:
    """Writes features/<id>.safetensors for a share of the videos, skipping those that are current."""
    input:
        listing=f"{DATA}/videos.json",
        videos=lambda w: ancient(raw_videos(w.dataset)),
    output:
        f"{DATA}/shards/{{shard}}.json",
    log:
        f"{LOGS}/extract/{{dataset}}/{{shard}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        shard=r"0|[1-9]\d*",
    threads: threads_for("extract")
    resources:
        **resources_for("extract"),
    params:
        settings=extraction_settings,
        code=code_of("extract", extractors_of),
        vltint=vltint_job,
    shell:
        "{params.vltint} extract dataset={wildcards.dataset} shard={wildcards.shard} --code {params.code:q} --log {log}"


checkpoint import_stream:
    """Checks one of the user's streams, and stores it at its own rate as streams/<stream>/<id>.safetensors."""
    input:
        ids=f"{DATA}/ids.json",
    output:
        # Kept if the job fails: where the files are absent, it cannot be made again.
        update(f"{DATA}/streams/{{stream}}.json"),
    log:
        f"{LOGS}/import_stream/{{dataset}}/{{stream}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        stream=one_of(stream for name in DATASETS for stream in STUDY.streams_of(name)),
    threads: threads_for("import_stream")
    resources:
        **resources_for("import_stream"),
    params:
        settings=stream_settings,
        code=code_of("import_stream"),
        vltint=vltint_job,
    shell:
        "{params.vltint} import_stream dataset={wildcards.dataset} stream={wildcards.stream} --log {log}"


for name, dataset in DATASETS.items():

    checkpoint index_features:
        """Says which videos can be used and why the others cannot, and hashes each split's features."""
        name:
            for_dataset("index_features", name)
        input:
            listing=if_extracted(name, f"{DATA}/videos.json"),
            annotations=per_split(f"{DATA}/annotations/{{split}}.json", dataset.splits),
            shards=if_extracted(name, [f"{DATA}/shards/{shard}.json" for shard in range(dataset.shards)]),
            streams=[f"{DATA}/streams/{stream}.json" for stream in STUDY.streams_of(name)],
        output:
            index=f"{DATA}/index.json",
            coverage=f"{DATA}/coverage.json",
            usable=per_split(f"{DATA}/usable/{{split}}.json", dataset.splits),
        log:
            f"{LOGS}/index_features/{{dataset}}.log",
        wildcard_constraints:
            dataset=one_of([name]),
        threads: threads_for("index_features")
        resources:
            **resources_for("index_features"),
        params:
            settings=index_settings,
            code=code_of("index_features"),
            vltint=vltint_job,
        shell:
            "{params.vltint} index_features dataset={wildcards.dataset} --log {log}"


checkpoint embed_text:
    """Builds the vocabulary, and the vectors of its words and of the training sentences."""
    input:
        captions=f"{DATA}/usable/train.json",
        index=ancient(f"{DATA}/index.json"),
    output:
        text=f"{DATA}/text.safetensors",
        sentences=f"{DATA}/sentences.safetensors",
    log:
        f"{LOGS}/embed_text/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("embed_text")
    resources:
        **resources_for("embed_text"),
    params:
        settings=text_settings,
        labels=lambda w: from_index(w, ("imported_labels",)),
        frames=embedded_frames,
        code=code_of("embed_text", lambda w: [extractors_class_name(STUDY.extractors)]),
        vltint=vltint_job,
    shell:
        "{params.vltint} embed_text dataset={wildcards.dataset} --log {log}"


checkpoint embed_stream:
    """Builds the vocabulary of one of the user's streams of words, and its vectors."""
    input:
        videos=f"{DATA}/usable/train.json",
        index=ancient(f"{DATA}/index.json"),
    output:
        f"{DATA}/streams/{{stream}}.words.safetensors",
    log:
        f"{LOGS}/embed_stream/{{dataset}}/{{stream}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        stream=one_of(stream for name in DATASETS for stream in STUDY.streams_of(name)),
    threads: threads_for("embed_stream")
    resources:
        **resources_for("embed_stream"),
    params:
        settings=lambda w: named(**identities.text_of(STUDY)),
        words=lambda w: from_index(w, ("fingerprints", "train", w.stream)),
        code=code_of("embed_stream", lambda w: [extractors_class_name(STUDY.extractors)]),
        vltint=vltint_job,
    shell:
        "{params.vltint} embed_stream dataset={wildcards.dataset} stream={wildcards.stream} --log {log}"


rule pick_frames:
    """Keeps a picture of each event of the videos that the report shows."""
    input:
        videos=lambda w: per_split(f"{DATA}/usable/{{split}}.json", dataset_of(w).validation),
        listing=lambda w: ancient(if_extracted(w.dataset, [f"{DATA}/videos.json"])),
        index=ancient(f"{DATA}/index.json"),
    output:
        f"{DATA}/frames.json",
    log:
        f"{LOGS}/pick_frames/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("pick_frames")
    resources:
        **resources_for("pick_frames"),
    params:
        features=lambda w: from_index(w, ("fingerprints", dataset_of(w).validation)),
        code=code_of("pick_frames"),
        vltint=vltint_job,
    shell:
        "{params.vltint} pick_frames dataset={wildcards.dataset} --log {log}"
