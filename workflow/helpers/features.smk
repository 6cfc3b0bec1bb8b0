# The input and params functions of rules/features.smk.
from vltint.features.class_names import IMPORTER_CLASS, extractors_class_name


def extractors_of(wildcards):
    return [IMPORTER_CLASS if dataset_of(wildcards).features else extractors_class_name(STUDY.extractors)]


def extraction_settings(wildcards):
    dataset = dataset_of(wildcards)
    extractor = {f"extractors.{k}": v for k, v in identities.features_of(STUDY, wildcards.dataset).items()}
    return named(**extractor, streams=STUDY.parts, shards=dataset.shards)


def text_settings(wildcards):
    captions = [contents(file) for file in locations.scene_word_captions(STUDY, wildcards.dataset)]
    if captions:  # of which the scored videos' are left out
        captions += indexed(data_of(wildcards).ids, *(("durations", split) for split in dataset_of(wildcards).evaluated))
    return named(**identities.text_of(STUDY), imported=is_without_labels(wildcards)) + captions


def is_without_labels(wildcards):
    """The extractors' labels join the vocabulary only where they read the videos."""
    return bool(dataset_of(wildcards).is_imported or not STUDY.parts)


def listing_of(name):
    return [DataPaths(STUDY.name, name).listing] if STUDY.lists_videos(name) else []


def stream_settings(wildcards):
    dataset = dataset_of(wildcards)
    stream = {f"streams.{wildcards.stream}": dataset.streams[wildcards.stream]}
    sources = locations.stream_files(STUDY, wildcards.dataset, wildcards.stream)
    return named(**stream, min_coverage=dataset.min_coverage) + [contents(source) for source in sources]


def embedded_frames(wildcards):
    """Imported frame embeddings must fit the text network."""
    return from_index(wildcards, ("widths", "words")) if dataset_of(wildcards).is_streams_alone else []


def index_settings(wildcards):
    dataset = dataset_of(wildcards)
    blind = {} if STUDY.parts else {"extractors.snippets": STUDY.extractors.snippets}
    frames = {"frames": True} if STUDY.shows_frames(wildcards.dataset) else {}
    return named(min_coverage=dataset.min_coverage, validation=dataset.validation, **blind, **frames, **dataset.unchecked_setting)
