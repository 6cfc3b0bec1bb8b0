# The input and params functions of rules/train.smk.


def training_settings(wildcards):
    variant, max_events = STUDY.variants[wildcards.variant], dataset_of(wildcards).max_events
    return named(model=variant.model, loss=variant.loss, training=variant.training, max_events=max_events)
