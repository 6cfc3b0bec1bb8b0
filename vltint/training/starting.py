"""The model that a training starts with: a new one, or a saved one, which VLTinT grows to the data set's words."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vltint._base.errors import InputError, a_few
from vltint._base.layout import ModelPaths
from vltint.config.features import ExtractorSettings
from vltint.config.model import ModelSettings
from vltint.config.variant import Variant
from vltint.data.vocabulary import SPECIAL_TOKENS, Vocabulary
from vltint.features.identity import identities_in_models
from vltint.features.text_store import Lexicon, TextStore
from vltint.models.base import CaptionModel, Sizes, StreamSize
from vltint.models.saved import SavedModel, model_class, read_model
from vltint.models.streams import module_name
from vltint.models.vltint import VLTinT

logger = logging.getLogger(__name__)

_HARMLESS = (
    "snippets",
    "person_score",
    "max_agents",
    "agent_order",
    "box_padding",
    "cpu_bf16",
    "width",
    "durations",
    "step_rule",
)


def starting_point(
    variant: Variant,
    seed: int,
    index: Mapping[str, Any],
    text: TextStore,
    sentences: Sequence[str],
    setting: str,
    extractors: ExtractorSettings | None = None,
) -> tuple[CaptionModel, TextStore]:
    """The model, and the data set's text in that model's vocabulary. Give the `extractors` if they read the videos."""
    if variant.start is None:
        torch.manual_seed(seed)
        return untrained_model(variant.model, index, text, sentences), text
    saved, where = read_model(variant.start.folder(seed)), f"{setting}: {variant.start.folder(seed)}"
    _require_same_inputs(saved, variant.model, index, where)
    identities = [index["extractor"], *(identities_in_models(extractors) if extractors else ())]
    _compare_features(saved, identities, variant.start.train, where)
    if not variant.start.train:
        if changed := [key for key, value in variant.model if value != getattr(saved.model.settings, key)]:
            raise InputError(f"{where} is scored as it is, so model.{changed[0]} cannot change. Take that out.")
        return saved.model, in_vocabulary_of(saved.lexicon, text)
    if variant.model.architecture != saved.model.settings.architecture:
        raise InputError(f"{where} is of another architecture. Take model.architecture out of this variant.")
    torch.manual_seed(seed)
    if isinstance(saved.model, VLTinT):
        text = _with_words_of(saved.lexicon, text)
        model = untrained_model(variant.model, index, text, sentences)
    else:  # with its own tokenizer
        files = ModelPaths(variant.start.folder(seed)).files
        model = type(saved.model).load(variant.model, _sizes(variant.model, index, text), files)
    _take_weights(model, text.lexicon, saved, where)
    return model, text


def in_vocabulary_of(saved: Lexicon, text: TextStore) -> TextStore:
    same = copy.copy(text)
    same.sentences = [saved.vocabulary.encode(text.vocabulary.tokens[i] for i in ids) for ids in text.sentences]
    same.vocabulary, same.lexicon = saved.vocabulary, saved
    return same


def _sizes(settings: ModelSettings, index: Mapping[str, Any], text: TextStore) -> Sizes:
    widths, vocabulary = index["widths"], text.vocabulary
    environment, agents = (widths[stream] if stream in settings.streams else 0 for stream in ("environment", "agents"))
    extra = tuple(
        StreamSize(name, "words", *text.stream_vectors[name].shape[::-1])
        if name in text.stream_vectors
        else StreamSize(name, index["kinds"][name], widths[name])
        for name in settings.extra_streams
    )
    return Sizes(environment, agents, text.word_vectors.shape[1], len(vocabulary.tokens), vocabulary.output_size, extra)


def untrained_model(
    settings: ModelSettings, index: Mapping[str, Any], text: TextStore, sentences: Sequence[str]
) -> CaptionModel:
    model = model_class(settings).build(settings, _sizes(settings, index, text), sentences)
    model._use(text.vocabulary)
    if isinstance(model, VLTinT):
        with torch.no_grad():
            model.word_table.weight[len(SPECIAL_TOKENS) :] = torch.from_numpy(text.word_vectors)
            for name, vectors in text.stream_vectors.items():
                model.get_parameter(_table_of(name)).copy_(torch.from_numpy(vectors))
    return model


def _table_of(stream: str) -> str:
    return f"encoder.own.tables.{module_name(stream)}.weight"


def _with_words_of(saved: Lexicon, text: TextStore) -> TextStore:
    """The data set's text in a vocabulary that begins with the saved one. Its words get their vectors later."""
    old, new, grown = saved.vocabulary, text.vocabulary, copy.copy(text)
    words = tuple(dict.fromkeys(old.words + new.words))
    grown.vocabulary = Vocabulary(words, tuple(sorted({*old.labels, *new.labels} - set(words))))
    ids = np.array([grown.vocabulary.ids[token] for token in new.tokens])
    grown.sentences = [ids[sentence].tolist() for sentence in text.sentences]
    special = len(SPECIAL_TOKENS)
    grown.word_vectors = _spread(text.word_vectors, new.tokens[special:], grown.vocabulary.tokens[special:])
    grown.stream_words = {
        name: tuple(dict.fromkeys(saved.stream_words.get(name, ()) + words))
        for name, words in text.stream_words.items()
    }
    grown.stream_vectors = {
        name: _spread(vectors, text.stream_words[name], grown.stream_words[name])
        for name, vectors in text.stream_vectors.items()
    }
    grown.lexicon = replace(
        text.lexicon,
        vocabulary=grown.vocabulary,
        scene_ids=ids[text.lexicon.scene_ids],
        stream_words=grown.stream_words,
    )
    return grown


def _spread(vectors: np.ndarray, words: Sequence[str], among: Sequence[str]) -> np.ndarray:
    spread = np.zeros((len(among), vectors.shape[1]), vectors.dtype)
    spread[_places(words, among)] = vectors
    return spread


def _places(words: Sequence[str], among: Sequence[str]) -> list[int]:
    ids = {word: index for index, word in enumerate(among)}
    return [ids[word] for word in words]


def _word_rows(old: Lexicon, new: Lexicon) -> dict[str, list[int]]:
    """For each of VLTinT's tensors that has a row per word, where the saved rows go."""
    places = _places(old.vocabulary.tokens, new.vocabulary.tokens)
    written = places[: old.vocabulary.output_size]
    rows = {"word_table.weight": places, "head.3.weight": written, "head.3.bias": written}
    shared = old.stream_words.keys() & new.stream_words.keys()
    logger.info("The data set has %d new words.", len(new.vocabulary.words) - len(old.vocabulary.words))
    return rows | {_table_of(name): _places(old.stream_words[name], new.stream_words[name]) for name in shared}


def _take_weights(model: CaptionModel, lexicon: Lexicon, saved: SavedModel, where: str) -> None:
    """A word's rows follow the word. Parts that the saved model lacks keep their random weights."""
    rows = _word_rows(saved.lexicon, lexicon) if isinstance(model, VLTinT) else {}
    weights, new = saved.model.state_dict(), model.state_dict()
    for name in (name for name in new if name in weights):
        target: Tensor = new[name][rows[name]] if name in rows else new[name]
        if target.shape != weights[name].shape:
            raise InputError(
                f"{where}: its '{name}' has the shape {tuple(weights[name].shape)}, and this variant's "
                f"{tuple(target.shape)}. Keep its size under 'model', and its text network under 'extractors'."
            )
        new[name][rows.get(name, ...)] = weights[name]
    fresh = [name for name, _ in model.named_parameters() if name in new and name not in weights]
    if fresh:
        logger.warning("%s lacks %s, which start with random weights.", where, a_few(fresh))


def _require_same_inputs(saved: SavedModel, settings: ModelSettings, index: Mapping[str, Any], where: str) -> None:
    """Checks the streams that both the saved model and the variant read."""
    then = saved.model.sizes.numeric | {size.name: size for size in saved.model.sizes.streams}
    for name in (name for name in settings.streams if name in then):
        kind, width = then[name].kind, then[name].width
        now = index.get("kinds", {}).get(name, kind), index["widths"].get(name, width)
        if now != (kind, width):
            raise InputError(
                f"{where} read '{name}' as {kind}, {width} wide, and this data set has it as {now[0]}, {now[1]} wide. "
                "Give it the features that it was trained on."
            )


def _compare_features(saved: SavedModel, identities: Sequence[Mapping[str, Any]], trains: bool, where: str) -> None:
    """Vectors of the right width from another network would give captions too, and meaningless ones."""
    then, now, *also = ({k: v for k, v in each.items() if k not in _HARMLESS} for each in (saved.features, *identities))
    if then in (now, *also) or not saved.model.settings.streams:
        return
    message = f"{where} was trained on the features {then}, and this data set has {now}."
    if not trains and not any(each["name"].startswith("imported") for each in (then, now)):
        raise InputError(f"{message} Choose the same extractors, or train it further.")
    logger.warning("%s That is sound only if they are the same, or it is trained further.", message)
