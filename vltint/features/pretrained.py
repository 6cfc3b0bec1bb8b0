"""Extractors made of pretrained networks, one for each role."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import roi_align

from vltint._base.cuda import default_device
from vltint.config.base import Part
from vltint.config.features import ExtractorSettings
from vltint.config.networks import Role
from vltint.features.base import Extractors
from vltint.features.networks.base import Detections, Network, Source
from vltint.features.networks.feed import Feed
from vltint.features.networks.roles import describe, require_kind
from vltint.features.snippets import Snippet

_LABEL_SCORE = 0.5  # a detection this sure gives a scene word
_CLASSIFIER_LABELS = 10
_SNIPPETS_AT_ONCE = {"cpu": 10, "cuda": 64}


class PretrainedExtractors(Extractors):
    """Roles with equal settings share one network. It loads on first use, so an unread stream costs nothing."""

    def __init__(self, settings: ExtractorSettings) -> None:
        super().__init__(settings)
        self.device = default_device()
        self.threads, self.batch_size = torch.get_num_threads(), _SNIPPETS_AT_ONCE[self.device.type]
        self._networks: dict[Any, Network] = {}
        self._feeds: dict[Any, Feed] = {}
        self._sources = {role: _source(settings, role) for role in settings.networks}

    def _key(self, role: Role) -> Any:
        return self._sources[role].settings, self._sources[role].weights

    def network(self, role: Role) -> Network:
        if (key := self._key(role)) not in self._networks:
            self._networks[key] = describe(self._sources[role], self.device)
        require_kind(self._networks[key], role)
        return self._networks[key]

    def _feed(self, role: Role) -> Feed:
        if (key := self._key(role)) not in self._feeds:
            self._feeds[key] = Feed(self.network(role), whole=key == self._key("backbone"))
        return self._feeds[key]

    @property
    def frames_per_snippet(self) -> int:  # type: ignore[override]
        return self.network("backbone").frames

    @property
    def embeds_frames(self) -> bool:  # type: ignore[override]
        return self.network("words").kind == "vision-language model"

    def roles_for(self, parts: Collection[Part]) -> list[Role]:
        needed: dict[Role, bool] = {
            "backbone": "environment" in parts or "agents" in parts,
            "detector": "agents" in parts,
            "words": "words" in parts,
            "labeller": "detector_words" in parts or ("words" in parts and not self.embeds_frames),
        }
        return [role for role, is_needed in needed.items() if is_needed]

    def look(self, frames: Sequence[av.VideoFrame], parts: Collection[Part]) -> Snippet:
        return self.look_at_many([self.prepare(frames, parts)], parts)[0]

    def prepare(self, frames: Sequence[av.VideoFrame], parts: Collection[Part]) -> dict[Feed, np.ndarray]:
        return {feed: feed.picture(frames) for feed in map(self._feed, self.roles_for(parts))}

    @torch.inference_mode()
    def look_at_many(self, prepared: Sequence[dict[Feed, np.ndarray]], parts: Collection[Part]) -> list[Snippet]:
        seen = {feed: feed.see([pictures[feed] for pictures in prepared]) for feed in prepared[0]}
        by_role = {role: seen[self._feed(role)] for role in self.roles_for(parts)}
        return [self._snippet({role: each[n] for role, each in by_role.items()}) for n in range(len(prepared))]

    def _snippet(self, seen: dict[Role, Any]) -> Snippet:
        snippet = Snippet()
        if "backbone" in seen:
            snippet.vectors["environment"] = seen["backbone"].vector.cpu().numpy()
        if "detector" in seen:
            names = self._names("detector", seen["detector"], self.settings.person_score)
            people = seen["detector"].boxes[[index for index, name in enumerate(names) if name == "person"]]
            people = _padded(people, self.settings.box_padding)
            snippet.agents = pooled(seen["backbone"].feature_map, people).cpu().numpy()
            snippet.boxes = people.cpu().numpy()
        if "labeller" in seen:
            snippet.labels["detector_words"] = [n for n in self._names("labeller", seen["labeller"], _LABEL_SCORE) if n]
        if "words" in seen and self.embeds_frames:
            snippet.vectors["words"] = F.normalize(seen["words"].vector, dim=0).cpu().numpy()
        elif "words" in seen:
            best = seen["words"].class_scores.argsort(descending=True, stable=True)[:_CLASSIFIER_LABELS].tolist()
            known = self.network("words").class_names
            snippet.labels["words"] = snippet.labels["detector_words"] + [known[i] for i in best if i in known]
        return snippet

    def _names(self, role: Role, found: Detections, least_score: float) -> list[str | None]:
        return list(map(self.network(role).class_names.get, found.classes[found.scores >= least_score].tolist()))

    def embed_text(self, texts: Sequence[str]) -> np.ndarray:
        return self.network("text").embed_text(texts)

    def _scene_vectors(self, words: Sequence[str], text_vectors: np.ndarray) -> np.ndarray:
        if not words or self._key("words") == self._key("text"):
            return text_vectors
        return self.network("words").embed_text(words)

    def labels(self) -> list[str]:
        roles: list[Role] = ["labeller"] if self.embeds_frames else ["labeller", "words"]
        return [name for role in roles for name in self.network(role).class_names.values()]


def _source(settings: ExtractorSettings, role: Role) -> Source:
    key = settings.weights_key(role)
    weights = Path(settings.weights[key]).expanduser() if key else None
    return Source(settings.networks[role], role, weights, key, settings.revisions, settings.cpu_bf16)


def _padded(boxes: Tensor, shares: tuple[float, float]) -> Tensor:
    margins = (boxes[:, 2:] - boxes[:, :2]) * boxes.new_tensor(shares)
    return torch.cat([boxes[:, :2] - margins, boxes[:, 2:] + margins], dim=1).clamp(0, 1)


def pooled(feature_map: Tensor, boxes: Tensor) -> Tensor:
    """A map (C, height, width) and boxes (N, 4) in fractions of the frame -> (N, C)"""
    height, width = feature_map.shape[1:]
    on_map = boxes * boxes.new_tensor([width, height, width, height])
    return roi_align(feature_map[None], [on_map], 4, aligned=True).mean((2, 3))
