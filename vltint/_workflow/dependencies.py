"""What a training and a prediction depend on.

Their rules give these to Snakemake as inputs and params. The same make the key that names their half-finished work.
"""

from collections.abc import Sequence
from typing import Any

from vltint._base import fingerprints
from vltint._base.layout import DataPaths, ModelPaths, ResultPaths
from vltint._study.definitions import place_in_study
from vltint._study.study import Study
from vltint._workflow import digests, identities
from vltint._workflow.locations import stream_words
from vltint._workflow.params import event_times, indexed, named
from vltint.config.data import TRAIN
from vltint.systems.rows import StudyRow


def key_of(params: list[str], inputs: dict[str, Any], code: str) -> str:
    files = [file for each in inputs.values() for file in (each if isinstance(each, list) else [each])]
    return fingerprints.of_value([sorted(params), [digests.of_file(file) for file in files], code])


def training_inputs(study: Study, dataset: str, variant: str, seed: int | str) -> dict[str, Any]:
    paths, start = DataPaths(study.name, dataset), study.variants[variant].start
    place = start and place_in_study(start.folder(seed), study.name)
    return {
        "training": paths.usable(TRAIN),
        "validation": paths.usable(study.datasets[dataset].validation),
        "text": paths.text,
        "sentences": paths.sentence_vectors,
        "stream_words": list(stream_words(study, dataset, variant).values()),
        "start": [ModelPaths(ResultPaths(study.name).models.joinpath(*place)).card] if place else [],
    }


def training_params(study: Study, dataset: str, variant: str, seed: int | str) -> list[str]:
    """Of the features, only the streams that the variant reads count, so that extracting another retrains nothing."""
    settings, data = study.variants[variant], study.datasets[dataset]
    params = named(model=settings.model, loss=settings.loss, training=settings.training, max_events=data.max_events)
    params += named(**data.validation_setting, **identities.language_model_of(study, variant))
    if metric := study.metrics.get(settings.training.metric):
        params += named(metric=metric)
    if reward := study.metrics.get(settings.reward or ""):
        params += named(reward=reward)
    if start := settings.start:
        folder = start.folder(seed)
        card = None if place_in_study(folder, study.name) else digests.of_file(ModelPaths(folder).card)
        params += named(**{"start.model": card, "start.train": start.train})
    features = (("fingerprints", split, part) for split in (TRAIN, data.validation) for part in settings.model.parts)
    return params + indexed(DataPaths(study.name, dataset).index, ("extractor",), *features)


def training_key(study: Study, dataset: str, variant: str, seed: int, code: str) -> str:
    job = study, dataset, variant, seed
    return key_of([*training_params(*job), f"{dataset}/{variant}/{seed}"], training_inputs(*job), code)


def prediction_inputs(
    study: Study, dataset: str, row: StudyRow, seed: int | None, splits: Sequence[str]
) -> dict[str, Any]:
    """The model's card holds its weights' checksum, which spares Snakemake reading them."""
    paths, inputs = DataPaths(study.name, dataset), dict[str, Any]()
    if row.variant:
        inputs["card"] = ResultPaths(study.name).model(dataset, study.model_of(row.variant), str(seed)).card
    if row.needs_training:
        inputs["training"] = paths.usable(TRAIN)
    if row.needs_references:
        inputs["splits"] = list(map(paths.usable, splits))
    return inputs


def prediction_params(study: Study, dataset: str, row: StudyRow, splits: Sequence[str]) -> list[str]:
    paths, read = DataPaths(study.name, dataset), [*splits, *([TRAIN] if row.needs_training else [])]
    entries: list[tuple[str, ...]] = [("fingerprints", split, part) for split in read for part in row.streams]
    entries += [("videos", split) for split in read if row.needs_frames]
    if row.variant:
        params = named(decoding=study.variants[row.variant].decoding)
    else:
        params = named(options=row.options, **identities.language_model_of(study, row.name))
    return params + [event_times(paths.usable(split)) for split in read] + indexed(paths.index, *entries)
