"""A trained model, captioning each video from its own features or, as a control, from another video's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vltint._base.allocator import reuse_freed_memory
from vltint._base.cuda import default_device, deterministic_kernels
from vltint.config.decoding import DecodingSettings
from vltint.data.events import Video
from vltint.models.captioning import caption_videos
from vltint.models.saved import read_model
from vltint.systems.base import Assignment, Material, Paragraphs, System


class Trained(System):
    def __init__(self, decoding: Mapping[str, Any], is_swapped: bool) -> None:
        self.decoding, self.is_swapped = DecodingSettings(**decoding), is_swapped

    def _prepare(self, material: Material) -> None:
        assert material.model is not None
        self._material, self._saved = material, read_model(material.model, default_device())
        if self._saved.model.settings.architecture:
            reuse_freed_memory(keeps_all=True)

    def _captions(self, videos: Sequence[Video], split: Assignment) -> Iterator[Paragraphs]:
        saved, store = self._saved, self._material.store
        assert store is not None
        video_set = saved._videos(videos, replace(store, extractor=saved.features))
        if self.is_swapped:
            video_set = replace(video_set, donors=self._donors([video.id for video in split.videos]))
        with deterministic_kernels(saved.training.get("training", {}).get("deterministic", False)):
            yield from caption_videos(saved.model, video_set, self.decoding, self._material.seed)

    def _donors(self, names: list[str]) -> dict[str, str]:
        """Each video takes the next one's features in a shuffled ring. A lone video takes a training video's."""
        if len(names) == 1:
            return {names[0]: self._material.training[0].id}
        ring = [names[index] for index in np.random.default_rng(self._material.seed).permutation(len(names))]
        return dict(zip(ring, ring[1:] + ring[:1], strict=True))
