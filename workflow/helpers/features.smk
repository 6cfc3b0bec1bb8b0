# The input and params functions of rules/features.smk.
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
