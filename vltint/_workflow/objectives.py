"""What a variant is trained to lower."""

from collections.abc import Sequence

from vltint._study.study import Study
from vltint.data.events import Video
from vltint.features.text_store import TextStore
from vltint.losses import Objective, Reward
from vltint.metrics.base import build_metric
from vltint.models.base import CaptionModel


def objective_of(
    study: Study, dataset: str, variant: str, model: CaptionModel, text: TextStore, training: Sequence[Video]
) -> Objective:
    settings, data, reward = study.variants[variant], study.datasets[dataset], None
    if stage := settings.loss.self_critical:
        metric = study.all_metrics[stage.metric]
        paragraphs = [" ".join(event.sentence for event in video.events[: data.max_events]) for video in training]
        reward = Reward(build_metric(metric.metric, metric.options), data.protocol, paragraphs)
    return Objective(model, settings.loss, text.word_vectors.shape[1], reward)
