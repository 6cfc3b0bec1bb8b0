"""Scoring a model after each epoch."""

from dataclasses import dataclass

from vltint.data.splits import References
from vltint.features.loading import VideoSet
from vltint.metrics import fairness
from vltint.metrics.base import Corpus, Metrics, measure, score_of
from vltint.models.base import CaptionModel
from vltint.models.captioning import caption_videos


@dataclass(frozen=True)
class Validation:
    """Captions the videos greedily, and scores them as the tables will."""

    videos: VideoSet
    references: References
    protocol: str
    metrics: Metrics

    def __call__(self, model: CaptionModel) -> dict[str, float]:
        sentences = {name: each for batch in caption_videos(model, self.videos) for name, each in batch.items()}
        if model.settings.architecture and fairness.needs_tokenising(sentences, self.protocol):
            sentences = fairness.tokenised(sentences)
        statistics = measure(Corpus.of(sentences, self.references, self.protocol), self.metrics)
        return {name: score_of(metric, statistics[name]) for name, metric in self.metrics.items()}
