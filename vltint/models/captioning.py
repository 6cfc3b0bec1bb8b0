"""Any model's sentences for a set of videos."""

from collections.abc import Iterator, Mapping, Sequence

import torch

from vltint._base import fingerprints
from vltint._base.cuda import attention_without_cudnn, in_bf16, seeded
from vltint._base.errors import InputError
from vltint.config.decoding import DecodingSettings
from vltint.data.batch import Batch
from vltint.data.events import Video
from vltint.data.splits import References
from vltint.features.loading import VideoSet, batches
from vltint.metrics import fairness
from vltint.metrics.base import Corpus
from vltint.models.base import CaptionModel

GREEDY = DecodingSettings()


@torch.no_grad()
@attention_without_cudnn()
def caption_batch(
    model: CaptionModel, batch: Batch, decoding: DecodingSettings, seed: int | None = None
) -> list[list[str]]:
    """Each video's sentences, in the order of the batch's examples."""
    model._require_decoding(decoding)
    with seeded(seed), in_bf16(batch.video_tokens.device, on_gpu=False, on_cpu=decoding.cpu_bf16):
        sentences = model.generate(batch, decoding)
    if (
        isinstance(sentences, str)
        or len(sentences) != sum(batch.turns)
        or not all(isinstance(s, str) for s in sentences)
    ):
        raise InputError(
            f"{type(model).__name__}.generate must return a list of {sum(batch.turns)} texts, one for each event."
        )
    return batch.by_video(sentences)


def caption_videos(
    model: CaptionModel, videos: VideoSet, decoding: DecodingSettings = GREEDY, seed: int = 0
) -> Iterator[dict[str, list[str]]]:
    """Yields each batch's sentences by video. A batch's samples do not depend on the batches before it."""
    groups = caption_groups(model, videos.videos, decoding.beam)
    for group, batch in zip(groups, batches(videos, groups, next(model.parameters()).device), strict=True):
        names = [videos.videos[index].id for index in group]
        yield dict(zip(names, caption_batch(model, batch, decoding, fingerprints.seed_of(seed, names)), strict=True))


def caption_groups(model: CaptionModel, videos: Sequence[Video], beam: int) -> list[list[int]]:
    """Videos with as many events as each other keep a batch full until its last turn."""
    order = sorted(range(len(videos)), key=lambda index: len(videos[index].events))
    size = max(model._sentences_at_once // beam, 1)
    return [order[start : start + size] for start in range(0, len(order), size)]


def corpus_of(
    model: CaptionModel, sentences: Mapping[str, Sequence[str]], references: References, protocol: str
) -> Corpus:
    """A model's sentences as the tables will score them."""
    if model.settings.architecture and fairness.needs_tokenising(sentences, protocol):
        sentences = fairness.tokenised(sentences)
    return Corpus.of(sentences, references, protocol)
