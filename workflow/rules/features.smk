# From videos and captions to stored features.
#
# index.json hashes every split's features. Its readers take it as `ancient`, and the entries that they use as params.
from vltint.features.identity import feature_identity, identity
from vltint.features.presets import extractors_module


def extractors_of(wildcards):
    return [] if dataset_of(wildcards).features else [extractors_module(STUDY.extractors)]


def extraction_settings(wildcards):
    dataset = dataset_of(wildcards)
    extractor = {f"extractors.{k}": v for k, v in feature_identity(STUDY.extractors, dataset.features).items()}
    return named(**extractor, streams=STUDY.parts, shards=dataset.shards)


def text_settings(wildcards):
    clip = identity(STUDY.extractors)["weights"].get("clip")
    return named(extractors=STUDY.extractors.name, clip=clip, imported=bool(dataset_of(wildcards).features))


rule extract:
    """Writes features/<id>.safetensors for a share of the videos, skipping those that are current."""
    input:
        listing=DATA + "/videos.json",
        videos=lambda w: ancient(raw_videos(w.dataset)),
    output:
        DATA + "/shards/{shard}.json",
    log:
        LOGS + "/extract/{dataset}/{shard}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        shard=r"0|[1-9]\d*",
    threads: threads_for("extract")
    resources:
        **resources_for("extract"),
    params:
        settings=extraction_settings,
        code=code_of("extract", extractors_of),
    shell:
        "{JOB} extract dataset={wildcards.dataset} shard={wildcards.shard} --code {params.code:q} --log {log}"


for name, dataset in DATASETS.items():

    checkpoint index_features:
        """Says which videos can be used and why the others cannot, and hashes each split's features."""
        name:
            for_dataset("index_features", name)
        input:
            listing=DATA + "/videos.json",
            annotations=per_split(DATA + "/annotations/{split}.json", dataset.splits),
            shards=expand(DATA + "/shards/{shard}.json", shard=range(dataset.shards), allow_missing=True),
        output:
            index=DATA + "/index.json",
            coverage=DATA + "/coverage.json",
            usable=per_split(DATA + "/usable/{split}.json", dataset.splits),
        log:
            LOGS + "/index_features/{dataset}.log",
        wildcard_constraints:
            dataset=one_of([name]),
        threads: threads_for("index_features")
        resources:
            **resources_for("index_features"),
        params:
            settings=lambda w: named(min_coverage=dataset_of(w).min_coverage, validation=dataset_of(w).validation),
            code=code_of("index_features"),
        shell:
            "{JOB} index_features dataset={wildcards.dataset} --log {log}"


checkpoint embed_text:
    """Builds the vocabulary, and the vectors of its words and of the training sentences."""
    input:
        captions=DATA + "/usable/train.json",
        index=ancient(DATA + "/index.json"),
    output:
        text=DATA + "/text.safetensors",
        sentences=DATA + "/sentences.safetensors",
    log:
        LOGS + "/embed_text/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("embed_text")
    resources:
        **resources_for("embed_text"),
    params:
        settings=text_settings,
        labels=lambda w: from_index(w, ("imported_labels",)),
        code=code_of("embed_text", lambda w: [extractors_module(STUDY.extractors)]),
    shell:
        "{JOB} embed_text dataset={wildcards.dataset} --log {log}"


rule pick_frames:
    """Keeps a picture of each event of the videos that the report shows."""
    input:
        videos=lambda w: per_split(DATA + "/usable/{split}.json", dataset_of(w).validation),
        listing=ancient(DATA + "/videos.json"),
        index=ancient(DATA + "/index.json"),
    output:
        DATA + "/frames.json",
    log:
        LOGS + "/pick_frames/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("pick_frames")
    resources:
        **resources_for("pick_frames"),
    params:
        features=lambda w: from_index(w, ("fingerprints", dataset_of(w).validation)),
        code=code_of("pick_frames"),
    shell:
        "{JOB} pick_frames dataset={wildcards.dataset} --log {log}"
