"""A saved model: a folder with its weights as safetensors and everything else as JSON."""

import os
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._base.files import read_arrays, read_record, write_arrays, write_record
from vltint._base.layout import MODEL_CARD, MODEL_WEIGHTS
from vltint.config.base import validated
from vltint.config.model import ModelSettings
from vltint.data.vocabulary import Vocabulary
from vltint.features.text_store import Lexicon
from vltint.models.streams import StreamSize
from vltint.models.trust import importing_from_copy, modules_of, require_trust
from vltint.models.vltint import Sizes, VLTinT

TRUST_OPTION = "give --trust-code, or in Python trust_code=True"


@dataclass(frozen=True)
class SavedModel:
    """A trained model, with its vocabulary and a record of how it was made."""

    model: VLTinT
    lexicon: Lexicon
    extractors: dict[str, Any] | None  # their settings; None if its features were imported
    features: dict[str, Any]  # the identity of whatever made them
    training: dict[str, Any]  # the settings it was trained with, for the record

    @property
    def vocabulary(self) -> Vocabulary:
        return self.lexicon.vocabulary


def save_model(folder: Path, saved: SavedModel) -> None:
    arrays = {name: tensor.cpu().numpy() for name, tensor in saved.model.state_dict().items()}
    arrays |= {"scene_ids": saved.lexicon.scene_ids, "scene_vectors": saved.lexicon.scene_vectors}
    write_arrays(folder / MODEL_WEIGHTS, "model", arrays, {})
    card: dict[str, Any] = {
        "weights_sha256": fingerprints.sha256(folder / MODEL_WEIGHTS),
        "settings": saved.model.settings.model_dump(mode="json"),
        "sizes": {name: size for name, size in asdict(saved.model.sizes).items() if size != ()},
        "extractors": saved.extractors,
        "features": saved.features,
        "training": saved.training,
        "vocabulary": asdict(saved.lexicon.vocabulary),
    }
    modules = modules_of(card["settings"], saved.extractors)
    optional = {"modules": modules, "stream_words": saved.lexicon.stream_words}
    card |= {key: value for key, value in optional.items() if value}
    write_record(folder / MODEL_CARD, "model", card)


def load_model(
    folder: str | os.PathLike[str], device: torch.device | str = "cpu", *, trust_code: bool = False
) -> SavedModel:
    """Reads a folder with model.json and model.safetensors. The model comes in eval mode, on `device`.

    A model with parts of its author's runs their code, so it needs `trust_code`, unless the params.yaml in the current
    folder names their modules. With `trust_code`, the model's own copy of them is used, if it has one.
    Raises InputError if the files are missing, damaged or of a later format, or a module is not trusted or not found.
    """
    with importing_from_copy(Path(folder)) if trust_code else nullcontext():
        return read_model(Path(folder), device, is_trusted=trust_code)


def read_model(folder: Path, device: torch.device | str = "cpu", is_trusted: bool = True) -> SavedModel:
    """A study's jobs trust the models that they read, since planning has checked those."""
    path = folder / MODEL_CARD
    if not path.is_file():
        raise InputError(
            f"{folder} has no {MODEL_CARD}. Name a folder such as results/STUDY/models/DATA/VARIANT/seed0."
        )
    card = read_record(path, "model")
    arrays, _ = read_arrays(folder / MODEL_WEIGHTS, "model")
    if fingerprints.sha256(folder / MODEL_WEIGHTS) != card.get("weights_sha256"):
        raise InputError(
            f"{folder / MODEL_WEIGHTS} is damaged or is another model's: its checksum differs. Restore it."
        )
    try:
        vocabulary = Vocabulary(tuple(card["vocabulary"]["words"]), tuple(card["vocabulary"]["labels"]))
        stream_words = {name: tuple(words) for name, words in card.get("stream_words", {}).items()}
        lexicon = Lexicon(vocabulary, arrays.pop("scene_ids"), arrays.pop("scene_vectors"), stream_words)
        streams = tuple(StreamSize(**size) for size in card["sizes"].get("streams", ()))
        sizes = Sizes(**card["sizes"] | {"streams": streams})
        if (sizes.input_tokens, sizes.output_tokens) != (len(vocabulary.tokens), vocabulary.output_size):
            raise ValueError("the vocabulary has another size than the weights")
        settings = validated(ModelSettings, card["settings"], str(path))
        extractors = card["extractors"] and dict(card["extractors"])
        if not is_trusted:
            require_trust(folder, modules_of(card["settings"], extractors), TRUST_OPTION)
        model = VLTinT(settings, sizes)
        model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        features, training = card["features"], card["training"]
    except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or does not fit its weights ({str(error)[:200]}). Restore it.") from error
    return SavedModel(model.eval().to(device), lexicon, extractors, features, training)
