"""Scoring a model after each epoch."""

from dataclasses import dataclass

from vltint.config.decoding import DecodingSettings
from vltint.config.training import TrainingSettings
from vltint.data.splits import References
from vltint.features.loading import VideoSet
from vltint.metrics.base import Metrics, measure, score_of
from vltint.models.base import CaptionModel
from vltint.models.captioning import GREEDY, caption_videos, corpus_of


def validation_decoding(model: CaptionModel, training: TrainingSettings) -> DecodingSettings:
    """Greedy, at the training's precision. It picks the epoch, so nothing of `decoding` may reach it."""
    return DecodingSettings(cpu_bf16=training.cpu_bf16 and "cpu_bf16" in model.decodes)


@dataclass(frozen=True)
class Validation:
    """Captions the videos greedily, and scores them as the tables will."""

    videos: VideoSet
    references: References
    protocol: str
    metrics: Metrics
    decoding: DecodingSettings = GREEDY

    def __call__(self, model: CaptionModel) -> dict[str, float]:
        batches = caption_videos(model, self.videos, self.decoding)
        sentences = {name: each for batch in batches for name, each in batch.items()}
        statistics = measure(corpus_of(model, sentences, self.references, self.protocol), self.metrics)
        return {name: score_of(metric, statistics[name]) for name, metric in self.metrics.items()}
