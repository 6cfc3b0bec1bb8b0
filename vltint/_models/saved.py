"""A saved model: a folder with its weights as safetensors and everything else as JSON."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from vltint import _fingerprints
from vltint._config.components import ExtractorSettings, ModelSettings
from vltint._config.load import validated
from vltint._errors import InputError
from vltint._files import read_arrays, read_record, write_arrays, write_record
from vltint._layout import MODEL_CARD, MODEL_WEIGHTS
from vltint._models.vltint import Sizes, VLTinT
from vltint._store import Lexicon
from vltint._vocabulary import Vocabulary


@dataclass(frozen=True)
class SavedModel:
    model: VLTinT
    lexicon: Lexicon
    extractors: ExtractorSettings | None  # None if its features were imported
    features: dict[str, Any]  # the identity of whatever made them
    training: dict[str, Any]  # the settings it was trained with, for the record


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def save_model(folder: Path, saved: SavedModel) -> None:
    arrays = {name: tensor.cpu().numpy() for name, tensor in saved.model.state_dict().items()}
    arrays |= {"scene_ids": saved.lexicon.scene_ids, "scene_vectors": saved.lexicon.scene_vectors}
    write_arrays(folder / MODEL_WEIGHTS, "model", arrays, {})
    card = {
        "weights_sha256": _fingerprints.sha256(folder / MODEL_WEIGHTS),
        "settings": saved.model.settings.model_dump(mode="json"),
        "sizes": asdict(saved.model.sizes),
        "extractors": saved.extractors and saved.extractors.model_dump(mode="json"),
        "features": saved.features,
        "training": saved.training,
        "vocabulary": asdict(saved.lexicon.vocabulary),
    }
    write_record(folder / MODEL_CARD, "model", card)


def load_model(folder: Path, device: torch.device) -> SavedModel:
    path = folder / MODEL_CARD
    if not path.is_file():
        raise InputError(
            f"{folder} has no {MODEL_CARD}. Name a folder such as results/STUDY/models/DATA/VARIANT/seed0."
        )
    card = read_record(path, "model")
    arrays, _ = read_arrays(folder / MODEL_WEIGHTS, "model")
    if _fingerprints.sha256(folder / MODEL_WEIGHTS) != card.get("weights_sha256"):
        raise InputError(
            f"{folder / MODEL_WEIGHTS} is damaged or is another model's: its checksum differs. Restore it."
        )
    try:
        vocabulary = Vocabulary(tuple(card["vocabulary"]["words"]), tuple(card["vocabulary"]["labels"]))
        lexicon = Lexicon(vocabulary, arrays.pop("scene_ids"), arrays.pop("scene_vectors"))
        sizes = Sizes(**card["sizes"])
        if (sizes.input_tokens, sizes.output_tokens) != (len(vocabulary.tokens), vocabulary.output_size):
            raise ValueError("the vocabulary has another size than the weights")
        model = VLTinT(validated(ModelSettings, card["settings"], str(path)), sizes)
        model.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        extractors = card["extractors"] and validated(ExtractorSettings, card["extractors"], str(path))
        features, training = card["features"], card["training"]
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or does not fit its weights ({str(error)[:200]}). Restore it.") from error
    return SavedModel(model.eval().to(device), lexicon, extractors, features, training)
