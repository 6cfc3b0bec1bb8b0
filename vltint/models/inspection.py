"""What a model makes of given sentences: its log-probabilities, its attention, and the members that HAM kept."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vltint._base.errors import InputError
from vltint.data.batch import ABSENT, Batch, collate
from vltint.data.events import Event
from vltint.data.vocabulary import BOS, EOS, PAD, tokenize
from vltint.features.store import Features
from vltint.models.decoders.base import split_turns
from vltint.models.decoders.vanilla import CrossLayer
from vltint.models.ham import Fuse
from vltint.models.layers import Attend
from vltint.models.saved import SavedModel
from vltint.models.vltint import VLTinT


@dataclass(frozen=True)
class Inspection:
    """One event, of W words and S snippets."""

    words: list[str]  # as the model reads them, with [UNK], and [EOS] last
    log_probabilities: np.ndarray  # (W,) natural logarithms, given the earlier words and events
    times: np.ndarray  # (S,) the middle of each snippet, in seconds
    # (attention layers, heads, W, S): a snippet's share of the attention that writes each word. The rest goes to
    # the earlier words and the markers. None for a decoder of yours that is not built from `Block`.
    attention: np.ndarray | None
    kept: dict[str, list[list[Any]]]  # per stream and snippet, the words, or places of the members, that were fused


@torch.no_grad()
def inspect_events(saved: SavedModel, features: Features, events: Sequence[Event]) -> list[Inspection]:
    model, device = saved.model, next(saved.model.parameters()).device
    if not isinstance(model, VLTinT):
        raise InputError(f"Only VLTinT can be inspected, and this model is a {type(model).__name__}.")
    example = saved.example(features, events)
    batch = collate([example]).to(device)
    kept = {
        stream: [[m for m, is_kept in row if is_kept] for row in rows] for stream, rows in members(saved, batch).items()
    }
    inspections, memory = [], None
    turns = split_turns(model.video_rows(batch), batch.turns)
    for event, span, slots, video in zip(events, example.spans, batch.slot_snippets.tolist(), turns, strict=True):
        tokens = _tokens(saved, event).to(device)
        targets = tokens[0, 1:][tokens[0, 1:] != PAD]
        _, cache = model.decoder.read(video, memory)
        with _attention_to_video(model.decoder, video.real.shape[1], tokens.shape[1]) as layers:
            hidden, cache = model.decoder.extend(model.text_rows(tokens), cache)
        memory = model.decoder.remember(cache)
        scores = model.head(hidden[0, : len(targets)]).float().log_softmax(1).gather(1, targets[:, None])[:, 0]
        snippets = slice(1, 1 + len(span))  # after [CLS]
        inspections.append(
            Inspection(
                saved.vocabulary.decode(targets.tolist()).split(),
                scores.cpu().numpy(),
                (span + 0.5) / features.snippets * features.duration,
                torch.stack(layers)[:, :, : len(targets), snippets].cpu().numpy() if layers else None,
                {stream: [rows[slot] for slot in slots[snippets]] for stream, rows in kept.items()},
            )
        )
    return inspections


def _tokens(saved: SavedModel, event: Event) -> Tensor:
    """(1, Lt), padded as in the search, since TinT remembers padding too."""
    slots, words = saved.model.settings.text_slots, event.sentence.lower().split()
    if not all(word in saved.vocabulary.ids for word in words):  # otherwise it is spelt as a model spells
        words = tokenize(event.sentence)
    if len(words) >= slots:
        raise InputError(f"'{event.sentence[:40]}...' has {len(words)} tokens, and this model writes {slots - 1}.")
    return torch.tensor([[BOS, *saved.vocabulary.encode(words), EOS, *[PAD] * slots][:slots]])


@torch.no_grad()
def members(saved: SavedModel, batch: Batch) -> dict[str, list[list[tuple[Any, bool]]]]:
    """By stream and snippet, each word or each member's place, and whether the model kept it."""
    found, words = {}, {"words": saved.vocabulary.tokens, **saved.lexicon.stream_words}
    for stream, mask in saved.model._kept(batch).items():
        pool, sets = batch.streams[stream]
        assert sets is not None
        names = [words[stream][index] for index in pool.tolist()] if stream in words else None
        found[stream] = [
            [(names[index] if names else place, kept[place]) for place, index in enumerate(row) if index != ABSENT]
            for row, kept in zip(sets.tolist(), mask.tolist(), strict=True)
        ]
    return found


@contextmanager
def _attention_to_video(decoder: torch.nn.Module, video_slots: int, text_slots: int) -> Iterator[list[Tensor]]:
    """Collects (H, Lt, Lv) from each layer. The fused kernel keeps no weights, so they are computed again."""
    layers: list[Tensor] = []
    crossing = {module.attend for module in decoder.modules() if isinstance(module, CrossLayer)}
    fusing = {inner for module in decoder.modules() if isinstance(module, Fuse) for inner in module.modules()}

    def record(attend: Attend, arguments: tuple[Any, ...]) -> None:
        queries, keys, mask = arguments[0], arguments[1], next(iter(arguments[3:]), None)
        # Any memory comes first among the keys, then the video rows, then the text.
        first = 0 if attend in crossing else keys.shape[1] - text_slots - video_slots
        if first < 0 or queries.shape[:2] != (1, text_slots):
            return
        by_head = attend.split_heads(queries)
        scores = by_head @ attend.split_heads(keys).mT * by_head.shape[-1] ** -0.5
        if mask is not None:
            scores = scores.masked_fill(~mask, -torch.inf) if mask.dtype == torch.bool else scores + mask
        layers.append(scores.softmax(-1)[0, :, :, first : first + video_slots])

    with ExitStack() as hooks:
        for module in decoder.modules():
            if isinstance(module, Attend) and module not in fusing:
                hooks.enter_context(module.register_forward_pre_hook(record))
        yield layers
