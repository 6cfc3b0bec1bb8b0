# The input and params functions of rules/train.smk.
from vltint._workflow import digests
from vltint.config.definitions import place_in_study


def training_settings(wildcards):
    variant, dataset = STUDY.variants[wildcards.variant], dataset_of(wildcards)
    sections = {"model": variant.model, "loss": variant.loss, "training": variant.training}
    return named(**sections, max_events=dataset.max_events, **dataset.validation_setting)


def start_in_study(wildcards):
    """The card of the model that a variant starts from, if this study makes it."""
    start = STUDY.variants[wildcards.variant].start
    place = start and place_in_study(start.folder(wildcards.seed), STUDY.name)
    return ["/".join([RESULTS, "models", *place, "model.json"])] if place else []


def start_settings(wildcards):
    if not (start := STUDY.variants[wildcards.variant].start):
        return []
    card = None if start_in_study(wildcards) else digests.of_file(start.folder(wildcards.seed) / "model.json")
    return named(**{"start.model": card, "start.train": start.train})


def scores_to_choose_by(wildcards):
    """Where trials that differ in decoding share the model, their validation scores."""
    rows, split = STUDY.rows_of(wildcards.variant), dataset_of(wildcards).validation
    places = {"dataset": wildcards.dataset, "row": rows, "seed": STUDY.seeds}
    return expand(f"{EVALUATION}/scores.{split}.json", **places) if len(rows) > 1 else []
