"""Self-critical training (Rennie et al. 2017), with the other samples' mean as the baseline (Luo 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from vltint.config.decoding import DecodingSettings
from vltint.data.batch import Batch
from vltint.data.splits import References
from vltint.metrics.base import Metric, measure, scores_of
from vltint.models.base import CaptionModel
from vltint.models.captioning import caption_batch, corpus_of

SAMPLING = DecodingSettings(temperature=1)
_MOST_PARAGRAPHS = 500  # from which a metric learns how rare a word is. More would cost as much as the step itself

Paragraphs = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Reward:
    """A metric of one video's paragraph. `paragraphs` are the training split's, for a metric that `uses_corpus`."""

    metric: Metric
    protocol: str = "mart"
    paragraphs: Sequence[str] = ()

    def __call__(self, model: CaptionModel, written: Paragraphs, truths: Paragraphs) -> np.ndarray:
        """Returns each video's score."""
        own = [" ".join(sentences) for sentences in truths]
        others = self.paragraphs[:: len(self.paragraphs) // _MOST_PARAGRAPHS + 1] if self.metric.uses_corpus else ()
        # Ids of one length, since a corpus sorts them.
        references = {f"{n:09}": [text] for n, text in enumerate([*own, *(text for text in others if text not in own)])}
        corpus = corpus_of(model, dict(zip(references, written, strict=False)), References(references), self.protocol)
        (rows,) = measure(corpus, {type(self.metric).__name__: self.metric}).values()
        return scores_of(self.metric, rows[: len(own)])


def self_critical_losses(model: CaptionModel, batch: Batch, reward: Reward, samples: int) -> tuple[Tensor, Tensor]:
    """A loss for each sampled sentence, and each video's mean reward.

    Dropout is off, since the gradient must be that of the model which drew the samples.
    """
    assert batch.sentences is not None
    videos, device, was_training = len(batch.order), batch.video_tokens.device, model.training
    repeated = batch._of_videos([place for place in range(videos) for _ in range(samples)])
    truths = repeated.by_video(repeated.sentences or ())[::samples]
    repeated = replace(repeated, sentences=None, text_tokens=None)
    written = caption_batch(model.eval(), repeated, SAMPLING)
    rewards = np.stack([reward(model, written[number::samples], truths) for number in range(samples)], axis=1)
    # Scaled by their spread, so that one learning rate suits any metric.
    gains = (rewards - rewards.mean(1, keepdims=True)) * (1 if reward.metric.higher_is_better else -1)
    gains = gains.ravel() / max(gains.std(), 1e-6)
    sentences = [written[place][turn] for turn, count in enumerate(repeated.turns) for place in range(count)]
    losses = model._sentence_losses(replace(repeated, sentences=sentences)).float()
    model.train(was_training)
    return losses * losses.new_tensor(gains[repeated._places]), torch.tensor(rewards.mean(1), device=device).float()
