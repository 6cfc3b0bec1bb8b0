"""A saved model: a folder with its weights as safetensors, any files of its own, and everything else as JSON."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn.modules.module import register_module_parameter_registration_hook

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._base.files import read_arrays, read_record, write_arrays, write_record
from vltint._base.layout import ModelPaths
from vltint._base.plugins import load_subclass
from vltint.config.base import validated
from vltint.config.model import ModelSettings
from vltint.data.batch import Example
from vltint.data.events import Event, Video
from vltint.data.vocabulary import Vocabulary
from vltint.features.loading import VideoSet, make_example
from vltint.features.store import Features
from vltint.features.streams.alignment import FeatureStore
from vltint.features.text_store import Lexicon
from vltint.models.base import CaptionModel, Sizes, StreamSize
from vltint.models.trust import importing_from_copy, modules_of, require_trust
from vltint.models.vltint import VLTinT

TRUST_OPTION = "give --trust-code, or in Python trust_code=True"


@dataclass(frozen=True)
class SavedModel:
    """A trained model, with the words of its data set and a record of how it was made."""

    model: CaptionModel
    lexicon: Lexicon
    extractors: dict[str, Any] | None  # their settings; None if its features were imported
    features: dict[str, Any]  # the identity of whatever made them
    training: dict[str, Any]  # the settings it was trained with, for the record

    @property
    def vocabulary(self) -> Vocabulary:
        return self.lexicon.vocabulary

    def example(self, features: Features, events: Sequence[Event]) -> Example:
        """Returns a video's events as this model reads them."""
        return make_example(features, events, self.model.settings, self.lexicon, self.model.words_as_text)

    def _videos(self, videos: Sequence[Video], store: FeatureStore) -> VideoSet:
        return VideoSet(videos, store, self.model.settings, self.lexicon, self.model.words_as_text)


def model_class(settings: ModelSettings) -> type[CaptionModel]:
    if not (name := settings.classes.get("model.architecture")):
        return VLTinT
    options = settings.options if name == settings.architecture else {}  # a built-in one's have been checked
    return load_subclass(name, CaptionModel, f"The model '{name}'", "vltint.models.CaptionModel", None, options)


def save_model(folder: Path, saved: SavedModel) -> None:
    paths = ModelPaths(folder)
    weights = {k: v for k, v in saved.model.state_dict().items() if not k.startswith(saved.model._saves_itself)}
    # NumPy has no bfloat16, and loading casts back.
    arrays = {k: (v.float() if v.dtype == torch.bfloat16 else v).cpu().numpy() for k, v in weights.items()}
    arrays |= {"scene_ids": saved.lexicon.scene_ids, "scene_vectors": saved.lexicon.scene_vectors}
    files = _save_files(saved.model, paths.files)
    write_arrays(paths.weights, "model", arrays, {})
    card: dict[str, Any] = {
        "weights_sha256": fingerprints.sha256(paths.weights),
        "settings": saved.model.settings.model_dump(mode="json"),
        "sizes": {name: size for name, size in asdict(saved.model.sizes).items() if size != ()},
        "extractors": saved.extractors,
        "features": saved.features,
        "training": saved.training,
        "vocabulary": asdict(saved.lexicon.vocabulary),
    }
    modules = modules_of(card["settings"], saved.extractors)
    optional = {"modules": modules, "stream_words": saved.lexicon.stream_words, "files": files}
    write_record(paths.card, "model", card | {key: value for key, value in optional.items() if value})


def _save_files(model: CaptionModel, folder: Path) -> dict[str, str]:
    """Returns each file's checksum. The last model's files stay until these are whole."""
    new = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(new, ignore_errors=True)
    new.mkdir(parents=True)
    model.save(new)
    files = {
        path.relative_to(new).as_posix(): fingerprints.sha256(path) for path in sorted(new.rglob("*")) if path.is_file()
    }
    shutil.rmtree(folder, ignore_errors=True)
    new.replace(folder) if files else shutil.rmtree(new)
    return files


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
    paths = ModelPaths(folder)
    if not paths.card.is_file():
        raise InputError(
            f"{folder} has no {paths.card.name}. Name a folder such as results/STUDY/models/DATA/VARIANT/seed0."
        )
    card = read_record(paths.card, "model")
    arrays, _ = read_arrays(paths.weights, "model")
    try:
        checksums = {paths.files / name: checksum for name, checksum in card.get("files", {}).items()}
        for file, checksum in (checksums | {paths.weights: card["weights_sha256"]}).items():
            if not file.is_file() or fingerprints.sha256(file) != checksum:
                raise InputError(f"{file} is damaged or is another model's: its checksum differs. Restore it.")
        vocabulary = Vocabulary(tuple(card["vocabulary"]["words"]), tuple(card["vocabulary"]["labels"]))
        stream_words = {name: tuple(words) for name, words in card.get("stream_words", {}).items()}
        lexicon = Lexicon(vocabulary, arrays.pop("scene_ids"), arrays.pop("scene_vectors"), stream_words)
        streams = tuple(StreamSize(**size) for size in card["sizes"].get("streams", ()))
        sizes = Sizes(**card["sizes"] | {"streams": streams})
        if (sizes.input_tokens, sizes.output_tokens) != (len(vocabulary.tokens), vocabulary.output_size):
            raise ValueError("the vocabulary has another size than the weights")
        settings = validated(ModelSettings, card["settings"], str(paths.card))
        extractors, features, training = (
            card["extractors"] and dict(card["extractors"]),
            card["features"],
            card["training"],
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{paths.card} is damaged, or does not fit its weights ({str(error)[:200]}). Restore it."
        ) from error
    if not is_trusted:
        require_trust(folder, modules_of(card["settings"], extractors), TRUST_OPTION)
    # A part of the user's may hold anything, and has been trusted.
    is_ours = not settings.architecture and not modules_of(card["settings"], None)
    with _no_larger_than(sum(array.size for array in arrays.values()), paths.card) if is_ours else nullcontext():
        model = model_class(settings).load(settings, sizes, paths.files)
    model._use(lexicon.vocabulary)
    loaded = {name: each for name, each in model.state_dict().items() if name.startswith(model._saves_itself)}
    try:
        model.load_state_dict(loaded | {name: torch.from_numpy(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise InputError(
            f"{paths.card} does not fit its weights ({str(error)[:200]}). Restore it, and its modules."
        ) from error
    return SavedModel(model.eval().to(device), lexicon, extractors, features, training)


@contextmanager
def _no_larger_than(stored: int, card: Path) -> Iterator[None]:
    """Stops building a model as soon as it has far more weights than were stored, before those are filled."""
    fault = InputError(f"{card} does not fit its weights: it declares more than their {stored:,} numbers. Restore it.")
    built = 0

    def count(module: torch.nn.Module, name: str, weights: torch.nn.Parameter) -> None:
        nonlocal built
        if (built := built + weights.numel()) > 2 * stored:
            raise fault

    try:
        with register_module_parameter_registration_hook(count):
            yield
    except (MemoryError, RuntimeError, TypeError) as error:  # a single weight that cannot even be reserved
        raise fault from error
