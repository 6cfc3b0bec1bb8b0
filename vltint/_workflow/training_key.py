"""What names a training's checkpoint and its MLflow run."""

from vltint._base import fingerprints
from vltint._base.files import read_record
from vltint._base.layout import MODEL_CARD, DataPaths
from vltint._workflow import digests
from vltint._workflow.locations import stream_words
from vltint.config.data import TRAIN
from vltint.config.study import Study


def training_key(study: Study, dataset: str, name: str, seed: int) -> str:
    paths, data, variant = DataPaths(study.name, dataset), study.datasets[dataset], study.variants[name]
    index, splits = read_record(paths.index, "data"), (TRAIN, data.validation)
    words = stream_words(study, dataset, name).values()
    inputs = {"extractors": fingerprints.of_value(index["extractor"])}
    for path in (*map(paths.usable, splits), paths.text, paths.sentence_vectors, *words):
        inputs[path.as_posix()] = str(digests.of_file(path))[:20]
    for split in splits:
        features = index["fingerprints"].get(split, {})
        inputs |= {f"{split} {part}": fingerprints.of_value(features.get(part)) for part in variant.model.parts}
    if variant.start:
        inputs["start"] = f"{digests.of_file(variant.start.folder(seed) / MODEL_CARD)} {variant.start.train}"
    inputs |= data.validation_setting
    sections = (variant.model, variant.loss, variant.training)
    settings = [section.model_dump(mode="json", exclude_defaults=True) for section in sections]
    return fingerprints.of_value([f"train/{dataset}/{name}/{seed}", [*settings, data.max_events], inputs])


def checkpoint_name(key: str, code: str) -> str:
    return f"{fingerprints.of_value([key, code])}.pt"
