"""VLTinT's search, on word ids: greedy, with a beam, or by sampling."""

from dataclasses import replace
from typing import Literal, TypedDict, Unpack, overload

from torch import Tensor

from vltint._base.cuda import in_bf16, seeded
from vltint.config.base import validated
from vltint.config.decoding import DecodingSettings
from vltint.data.batch import Batch
from vltint.data.vocabulary import PAD
from vltint.models.decoders.search import sentence_tokens, words_in
from vltint.models.vltint import VLTinT

__all__ = ["generate"]

Paragraphs = list[list[list[int]]]  # word ids, by video and by event


class _Options(TypedDict, total=False):
    beam: int
    block_ngrams: int
    temperature: float | None
    top_k: int | None
    top_p: float | None
    length_penalty: float
    cpu_bf16: bool


@overload
def generate(
    model: VLTinT,
    batch: Batch,
    *,
    seed: int | None = ...,
    log_probabilities: Literal[False] = ...,
    **decoding: Unpack[_Options],
) -> Paragraphs: ...


@overload
def generate(
    model: VLTinT,
    batch: Batch,
    *,
    seed: int | None = ...,
    log_probabilities: Literal[True],
    **decoding: Unpack[_Options],
) -> tuple[Paragraphs, list[list[Tensor]]]: ...


def generate(
    model: VLTinT,
    batch: Batch,
    *,
    seed: int | None = None,
    log_probabilities: bool = False,
    **decoding: Unpack[_Options],
) -> Paragraphs | tuple[Paragraphs, list[list[Tensor]]]:
    """Writes a sentence for each event of `batch`, with a model in eval mode.

    The search is greedy, unless `beam` is above 1, or `temperature`, `top_k` or `top_p` makes it sample. A `seed` makes
    the samples repeat. With `block_ngrams`, no run of that many words stands twice in a paragraph.
    Returns word ids by video, in the order of the batch's examples, and by event; `Vocabulary.decode` spells them.
    With `log_probabilities`, it also returns in that order the model's log-probability of each word and of [EOS],
    before any temperature, as tensors through which gradients flow.
    Raises InputError for an option that is out of range, and for sampling with a beam.
    """
    settings = validated(DecodingSettings, decoding, "generate")
    with seeded(seed), in_bf16(batch.video_tokens.device, on_gpu=False, on_cpu=settings.cpu_bf16):
        tokens = sentence_tokens(model, batch, settings)
    paragraphs = batch.by_video(words_in(tokens))
    if not log_probabilities:
        return paragraphs
    targets = tokens[:, 1:]
    scores = model(replace(batch, text_tokens=tokens)).logits.float().log_softmax(1)
    written = scores.gather(1, targets[targets != PAD][:, None])[:, 0]
    return paragraphs, batch.by_video(written.split((targets != PAD).sum(1).tolist()))
