"""The whole model: the VL encoder, the embedding of an event's slots, a decoder and the word head."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vltint._base.cuda import attention_without_cudnn
from vltint.config.model import ModelSettings
from vltint.data.batch import Batch
from vltint.data.vocabulary import PAD, VID
from vltint.models.cpu import GELU, Dropout, Linear
from vltint.models.decoders.base import Rows, real_now_or_later
from vltint.models.decoders.build import build_decoder
from vltint.models.decoders.tint import TinTDecoder
from vltint.models.encoder import Encoding, VLEncoder
from vltint.models.layers import Project, layer_norm, masked_mean, positions_of, sinusoids, take
from vltint.models.own_encoder import PluggedEncoder
from vltint.models.standardiser import Standardiser
from vltint.models.streams import StreamSize


@dataclass(frozen=True)
class Sizes:
    """Sizes that the data dictates. A stream that is off has width 0."""

    environment: int  # width of a snippet's vector
    agents: int  # width of an agent's vector
    word_vector: int  # width of the word table
    input_tokens: int  # len(vocabulary.tokens)
    output_tokens: int  # vocabulary.output_size
    streams: tuple[StreamSize, ...] = ()  # of your own


class Outputs(NamedTuple):
    logits: Tensor  # (R, V): a row per word and [EOS], event after event
    events: Tensor  # (N, D): the mean of each event's video rows


class VLTinT(nn.Module):
    """The captioner that `settings` describe, with random weights. Every ablation and baseline is one of these.

    Call it on a Batch with sentences for teacher forcing, or give it to `vltint.search.generate`.
    """

    positions: Tensor

    def __init__(self, settings: ModelSettings, sizes: Sizes) -> None:
        super().__init__()
        self.settings, self.sizes = settings, sizes
        width = settings.width
        self.word_table = nn.Embedding(sizes.input_tokens, sizes.word_vector)
        self.word_project = Project(sizes.word_vector, settings)
        if tuple(size.name for size in sizes.streams) != settings.own_streams:
            raise ValueError(f"Sizes.streams must describe {settings.own_streams}, in that order")
        is_plugged = settings.encoder and settings.streams
        self.encoder = (PluggedEncoder if is_plugged else VLEncoder)(
            settings, sizes.environment, sizes.agents, sizes.streams
        )
        widths: dict[str, int] = {
            name: getattr(sizes, name) for name in ("environment", "agents") if name in settings.streams
        }
        widths |= {size.name: size.width for size in sizes.streams if size.kind != "words"}
        self.standardiser = Standardiser(widths if settings.standardise else {})
        self.types = nn.Embedding(2, width)
        self.input = nn.Sequential(layer_norm(width), Dropout(settings.dropout))
        self.decoder = build_decoder(settings)
        self.head = nn.Sequential(Linear(width, width), GELU(), layer_norm(width), Linear(width, sizes.output_tokens))
        table = sinusoids(torch.arange(settings.video_slots + settings.text_slots), width)
        self.register_buffer("positions", table * self.decoder.absolute_positions, persistent=False)
        for part in self.children():
            if not isinstance(part, PluggedEncoder):  # which may hold pretrained weights
                part.apply(_initialise)

    def embed_words(self, tokens: Tensor) -> Tensor:
        return self.word_project(self.word_table(tokens))

    def encode(self, batch: Batch) -> Encoding:
        return self.encoder(self.standardiser(batch), self.embed_words)

    def video_rows(self, batch: Batch) -> Rows:
        tokens = batch.video_tokens
        markers = self.embed_words(torch.arange(VID + 1, device=tokens.device))  # all that a video slot can hold
        values, snippets = take(markers, tokens), take(self.encode(batch).snippets, batch.slot_snippets)
        if isinstance(self.encoder, PluggedEncoder):
            snippets = self.encoder.part.relate(snippets, tokens == VID)
        values = values + snippets
        real = tokens != PAD
        values = self.input(values + (self.types.weight[0] + self.positions[: tokens.shape[1]]))
        return Rows(values, real, real_now_or_later(real, batch.turns))

    def text_rows(self, tokens: Tensor, first_slot: int = 0) -> Rows:
        start = self.settings.video_slots + first_slot
        offsets = self.types.weight[1] + self.positions[start : start + tokens.shape[1]]
        real = tokens != PAD
        return Rows(self.input(self.embed_words(tokens) + offsets), real, torch.ones_like(real))

    @attention_without_cudnn()  # for the user's parts too
    def forward(self, batch: Batch, *, _text_only: bool = False) -> Outputs:
        """Teacher forcing."""
        assert batch.text_tokens is not None
        video, text = self.video_rows(batch), self.text_rows(batch.text_tokens)
        text = text._replace(needed=real_now_or_later(text.real, batch.turns))
        # Where nothing will read `events`, TinT's last layer can leave out the video rows.
        options = {"_text_only": True} if _text_only and type(self.decoder) is TinTDecoder else {}
        video_outputs, text_outputs = self.decoder(video, text, batch.turns, **options)
        with_target = take(text_outputs[:, :-1].flatten(0, 1), positions_of(text.real[:, 1:]))
        return Outputs(self.head(with_target), masked_mean(video_outputs, video.real))


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Linear | nn.Embedding):
        nn.init.normal_(module.weight, std=0.02)
    if isinstance(module, nn.Linear) and module.bias is not None:
        # Not zeros: the empty snippet would then reach LayerNorm as a constant row, whose gradient is
        # 1 / sqrt(epsilon) = 1e6 times too large, and clipping would scale all the others away.
        nn.init.normal_(module.bias, std=0.02)
