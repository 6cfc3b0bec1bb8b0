# The input and params functions of rules/train.smk.

from vltint.reporting.results import runs_of


def scores_to_choose_by(wildcards):
    """Where trials that differ in decoding share the model, their validation scores."""
    rows, split = STUDY.variants_of(wildcards.variant), dataset_of(wildcards).validation
    return [run.scores for row in rows if len(rows) > 1 for run in runs_of(STUDY, wildcards.dataset, split, row)]


def decodings(variants):
    return named(**{f"{name}.decoding": STUDY.variants[name].decoding for name in variants})
