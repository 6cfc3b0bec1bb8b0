"""The check of a split's times, as the steps of a study make it."""

from collections.abc import Iterable, Mapping

from vltint.config.study import Study
from vltint.data.events import Video
from vltint.data.units import require_seconds


def check_times(
    study: Study, name: str, split: str, videos: Iterable[Video], lengths: Mapping[str, float | None]
) -> None:
    if study.datasets[name].check_times:
        remedy = f" If they are right, set datasets.{name}.check_times to false."
        require_seconds(videos, lengths, study.datasets[name].splits[split][0], remedy)
