"""The whole model: the VL encoder, the embedding of an event's slots, a decoder and the word head."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vltint._base.cuda import attention_without_cudnn
from vltint._base.errors import InputError
from vltint.config.decoding import DecodingSettings
from vltint.config.model import ModelSettings
from vltint.config.training import LossSettings
from vltint.data.batch import Batch, text_tokens
from vltint.data.vocabulary import PAD, VID, Vocabulary, tokenize
from vltint.models.base import LIKELIHOOD, CaptionModel, Outputs, Sizes
from vltint.models.cpu import GELU, Dropout, Linear
from vltint.models.decoders.base import Rows, decoder_class, real_now_or_later
from vltint.models.decoders.search import sentence_tokens, words_in
from vltint.models.decoders.tint import TinTDecoder
from vltint.models.encoder import Encoding, VLEncoder
from vltint.models.layers import Project, initialise, layer_norm, masked_mean, positions_of, sinusoids, take
from vltint.models.plugged_encoder import PluggedEncoder
from vltint.models.standardiser import Standardiser


class VLTinT(CaptionModel):
    """The captioner that `settings` describe, with random weights. Every ablation and baseline is one of these.

    Call it on a Batch with sentences for teacher forcing. To read or write text, and not ids, it needs a `vocabulary`.
    """

    decodes = tuple(DecodingSettings.model_fields)
    words_as_text, _embeds_events = False, True
    positions: Tensor

    def __init__(self, settings: ModelSettings, sizes: Sizes, vocabulary: Vocabulary | None = None) -> None:
        super().__init__(settings, sizes)
        self.vocabulary, width = vocabulary, settings.width
        self.word_table = nn.Embedding(sizes.input_tokens, sizes.word_vector)
        self.word_project = Project(sizes.word_vector, settings)
        if tuple(size.name for size in sizes.streams) != settings.extra_streams:
            raise ValueError(f"Sizes.streams must describe {settings.extra_streams}, in that order")
        is_plugged = settings.encoder and settings.streams
        self.encoder = (PluggedEncoder if is_plugged else VLEncoder)(
            settings, sizes.environment, sizes.agents, sizes.streams
        )
        self.standardiser = Standardiser(
            {k: v for k, v in sizes.widths.items() if settings.standardise and k in settings.streams}
        )
        self.types = nn.Embedding(2, width)
        self.input = nn.Sequential(layer_norm(width), Dropout(settings.dropout))
        self.decoder = decoder_class(settings)(settings, **settings.decoder_options)
        self.head = nn.Sequential(Linear(width, width), GELU(), layer_norm(width), Linear(width, sizes.output_tokens))
        table = sinusoids(torch.arange(settings.video_slots + settings.text_slots), width)
        self.register_buffer("positions", table * self.decoder.absolute_positions, persistent=False)
        for part in self.children():
            # The user's parts may hold pretrained weights.
            if not (isinstance(part, PluggedEncoder) or (part is self.decoder and ":" in settings.decoder)):
                part.apply(initialise)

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
        """Returns the logits of the batch's sentences under teacher forcing, and each event's embedding."""
        video, text = self.video_rows(batch), self.text_rows(self._tokens(batch))
        text = text._replace(needed=real_now_or_later(text.real, batch.turns))
        # Where nothing will read `events`, TinT's last layer can leave out the video rows.
        options = {"_text_only": True} if _text_only and type(self.decoder) is TinTDecoder else {}
        video_outputs, text_outputs = self.decoder(video, text, batch.turns, **options)
        with_target = take(text_outputs[:, :-1].flatten(0, 1), positions_of(text.real[:, 1:]))
        return Outputs(self.head(with_target), masked_mean(video_outputs, video.real))

    def loss(self, batch: Batch, settings: LossSettings) -> Tensor:
        """Returns the smoothed cross-entropy plus the repetition penalty of each word and [EOS], (R,)."""
        return self._teach(batch, settings, with_outputs=False)[0]

    def generate(self, batch: Batch, decoding: DecodingSettings) -> list[str]:
        """Returns each event's sentence as lower-case tokens. Raises InputError if the model has no vocabulary."""
        return [self._words.decode(ids) for ids in words_in(sentence_tokens(self, batch, decoding))]

    @property
    def _words(self) -> Vocabulary:
        if self.vocabulary is None:
            raise InputError("This VLTinT has no vocabulary, so it knows only ids. Give one to its constructor.")
        return self.vocabulary

    def _tokens(self, batch: Batch) -> Tensor:
        """(N, Lt). A study's batches bring them ready, since tokenizing in every epoch would be slow."""
        if batch.text_tokens is not None:
            return batch.text_tokens
        if batch.sentences is None:
            raise InputError("The batch has no sentences. Give each Example its `sentences`, or their ids as `words`.")
        ids = [self._words.encode(tokenize(sentence))[: self.settings.max_words] for sentence in batch.sentences]
        return text_tokens(ids).to(batch.video_tokens.device)

    def _teach(self, batch: Batch, settings: LossSettings, with_outputs: bool) -> tuple[Tensor, Outputs]:
        # A subclass's `forward` may not take the option.
        outputs = self(batch) if with_outputs or type(self) is not VLTinT else self(batch, _text_only=True)
        return caption_losses(outputs.logits.float(), self._tokens(batch)[:, 1:], settings), outputs

    def _sentence_losses(self, batch: Batch) -> Tensor:
        batch = replace(batch, text_tokens=(tokens := self._tokens(batch)))
        real, losses = tokens[:, 1:] != PAD, self.loss(batch, LIKELIHOOD)
        return losses.new_zeros(real.shape).masked_scatter(real, losses).sum(1)

    def _use(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    def _measure(self, batches: Iterable[Batch]) -> None:
        self.standardiser.measure(batches)

    def _kept(self, batch: Batch) -> Mapping[str, Tensor]:
        return self.encode(batch).kept


def caption_losses(logits: Tensor, targets: Tensor, settings: LossSettings) -> Tensor:
    """Takes the logits (R, V) of the real `targets` (N, L). Returns cross-entropy plus repetition penalty (R,)."""
    real = targets != PAD
    torch._assert_async(real.sum() == len(logits), "the logits must have a row for each target that is not padding")
    event, slot = real.nonzero_static(size=len(logits)).unbind(1)
    wanted = targets[event, slot]
    log_probabilities = logits.log_softmax(1)
    losses = F.nll_loss(log_probabilities, wanted, reduction="none").lerp(
        -log_probabilities.mean(1), settings.label_smoothing
    )
    if not settings.repetition_weight:
        return losses
    slots = torch.arange(targets.shape[1], device=targets.device)
    seen_before = ((targets[:, :, None] == targets[:, None, :]) & (slots < slots[:, None])).any(-1)
    sentences = targets[event]
    earlier = (slots < slot[:, None]) & ~seen_before[event] & (sentences != wanted[:, None])
    penalties = -(1 - log_probabilities.gather(1, sentences).exp()).clamp(min=1e-5).log()
    return losses + settings.repetition_weight * (penalties * earlier).sum(1)
