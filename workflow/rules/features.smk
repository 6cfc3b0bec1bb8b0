# From videos and captions to stored features.
#
# index.json hashes every split's features. Its readers take it as `ancient`, and the entries that they use as params.


include: "../helpers/features.smk"


rule extract:
    """Writes features/<id>.safetensors for a share of the videos, skipping those that are current."""
    input:
        listing=DATA.listing,
        videos=lambda w: ancient(raw_videos(w.dataset)),
    output:
        shard=DATA.shard("{shard}"),
    log:
        f"{LOGS}/extract/{{dataset}}/{{shard}}.log",
    threads: threads_for("extract")
    resources:
        **resources_for("extract"),
    params:
        settings=extraction_settings,
        code=code_of("extract", extractors_of),
        vltint=job_command,
    shell:
        "{params.vltint} extract {log:q} {params.code:q}"


rule transcribe:
    """Writes transcripts/<id>.safetensors for a share of the videos, skipping those that are current."""
    input:
        listing=DATA.listing,
        videos=lambda w: ancient(raw_videos(w.dataset)),
    output:
        shard=DATA.transcript_shard("{shard}"),
    log:
        f"{LOGS}/transcribe/{{dataset}}/{{shard}}.log",
    threads: threads_for("transcribe")
    resources:
        **resources_for("transcribe"),
    params:
        settings=lambda w: named(**{"extractors.speech": identities.speech_of(STUDY)}, shards=dataset_of(w).shards),
        code=code_of("transcribe"),
        vltint=job_command,
    shell:
        "{params.vltint} transcribe {log:q} {params.code:q}"


checkpoint import_stream:
    """Checks one of the user's streams, and stores it at its own rate as streams/<stream>/<id>.safetensors."""
    input:
        ids=DATA.ids,
    output:
        # Kept if the job fails: where the files are absent, it cannot be made again.
        listing=update(DATA.stream_listing("{stream}")),
    log:
        f"{LOGS}/import_stream/{{dataset}}/{{stream}}.log",
    threads: threads_for("import_stream")
    resources:
        **resources_for("import_stream"),
    params:
        settings=stream_settings,
        code=code_of("import_stream"),
        vltint=job_command,
    shell:
        "{params.vltint} import_stream {log:q}"


for name, dataset in DATASETS.items():

    checkpoint index_features:
        """Says which videos can be used and why the others cannot, and hashes each split's features."""
        name:
            for_dataset("index_features", name)
        input:
            listing=listing_of(name),
            annotations=[DATA.annotations(split) for split in dataset.all_splits],
            shards=[DATA.shard(shard) for shard in range(dataset.shards) if STUDY.extracts(name)],
            streams=[file for files in locations.track_listings(STUDY, name).values() for file in files],
        output:
            index=DATA.index,
            coverage=DATA.coverage,
            usable=[DATA.usable(split) for split in dataset.all_splits],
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
            vltint=job_command,
        shell:
            "{params.vltint} index_features {log:q}"


checkpoint embed_text:
    """Builds the vocabulary, and the vectors of its words and of the training sentences."""
    input:
        training=DATA.usable("train"),
        index=ancient(DATA.index),
    output:
        text=DATA.text,
        sentences=DATA.sentence_vectors,
    log:
        f"{LOGS}/embed_text/{{dataset}}.log",
    threads: threads_for("embed_text")
    resources:
        **resources_for("embed_text"),
    params:
        settings=text_settings,
        labels=lambda w: from_index(w, ("imported_labels",)),
        frames=embedded_frames,
        code=code_of("embed_text", lambda w: [extractors_class_name(STUDY.extractors)]),
        vltint=job_command,
    shell:
        "{params.vltint} embed_text {log:q}"


checkpoint embed_stream:
    """Builds the vocabulary of one of the user's streams of words, and its vectors."""
    input:
        training=DATA.usable("train"),
        index=ancient(DATA.index),
    output:
        words=DATA.stream_words("{stream}"),
    log:
        f"{LOGS}/embed_stream/{{dataset}}/{{stream}}.log",
    threads: threads_for("embed_stream")
    resources:
        **resources_for("embed_stream"),
    params:
        settings=lambda w: named(**identities.text_of(STUDY)),
        words=lambda w: from_index(w, ("fingerprints", "train", w.stream)),
        code=code_of("embed_stream", lambda w: [extractors_class_name(STUDY.extractors)]),
        vltint=job_command,
    shell:
        "{params.vltint} embed_stream {log:q}"


rule pick_frames:
    """Keeps a picture of each event of the videos that the report shows."""
    input:
        videos=lambda w: data_of(w).usable(dataset_of(w).validation),
        listing=lambda w: ancient(listing_of(w.dataset)),
        index=ancient(DATA.index),
    output:
        frames=DATA.frames,
    log:
        f"{LOGS}/pick_frames/{{dataset}}.log",
    threads: threads_for("pick_frames")
    resources:
        **resources_for("pick_frames"),
    params:
        features=lambda w: from_index(w, ("fingerprints", dataset_of(w).validation)),
        code=code_of("pick_frames"),
        vltint=job_command,
    shell:
        "{params.vltint} pick_frames {log:q}"
