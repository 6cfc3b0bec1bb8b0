"""The paper's kinds of network: a Kinetics-400 backbone, Faster R-CNN, Mask R-CNN and CLIP."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
import open_clip
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import detection, video
from torchvision.ops import FrozenBatchNorm2d

from vltint.config.base import Part
from vltint.data.video import fitted_size, picture
from vltint.features.base import Snippet
from vltint.features.networks import LABEL_SCORE, NetworkExtractors, pooled

CLIP, CLIP_WEIGHTS = "ViT-B-16-quickgelu", "openai"
KINETICS = video.R3D_18_Weights.KINETICS400_V1
CATEGORIES = detection.MaskRCNN_ResNet50_FPN_Weights.COCO_V1.meta["categories"]
_DETECTOR_SIDES, _CLIP_SIDE = (800, 1333), 224


class PaperExtractors(NetworkExtractors):
    frames_per_snippet = 16
    embeds_frames = True

    def _network(self, role: str, build: Callable[[], nn.Module], download: Callable[[], nn.Module]) -> Any:
        path = {str(key): value for key, value in self.settings.weights.items()}.get(role)
        remedy = f"Set extractors.weights.{role} to a local file of these weights; see docs/features.md."
        if path is None:
            return self.load(f"the {role}", remedy, download)
        return self.load(f"the {role} in {path}", remedy, lambda: _with_weights(build(), Path(path).expanduser()))

    @cached_property
    def backbone(self) -> Any:
        network = self._network("backbone", video.r3d_18, lambda: video.r3d_18(weights=KINETICS))
        return nn.Sequential(network.stem, network.layer1, network.layer2, network.layer3, network.layer4)

    @cached_property
    def detector(self) -> Any:
        return self._rcnn("detector", detection.fasterrcnn_resnet50_fpn)

    @cached_property
    def labeller(self) -> Any:
        network = self._rcnn("labeller", detection.maskrcnn_resnet50_fpn)
        network.roi_heads.mask_head = None  # only its labels are read
        return network

    def _rcnn(self, role: str, architecture: Callable[..., nn.Module]) -> Any:
        network = self._network(
            role,
            lambda: architecture(weights=None, weights_backbone=None),
            lambda: architecture(weights="COCO_V1"),
        )
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d | FrozenBatchNorm2d):
                module.eps = 1e-30  # the COCO weights were trained with 0, which BatchNorm2d refuses
        return network

    @cached_property
    def clip(self) -> Any:
        return self._network(
            "clip",
            lambda: open_clip.CLIP(**open_clip.get_model_config(CLIP)),
            lambda: open_clip.create_model(CLIP, pretrained=CLIP_WEIGHTS, require_pretrained=True),
        )

    @torch.inference_mode()
    def look(self, frames: Sequence[av.VideoFrame], parts: Collection[Part]) -> Snippet:
        middle, snippet = frames[len(frames) // 2], Snippet()
        if "environment" in parts or "agents" in parts:
            # Resized whole, with no crop, so that the boxes line up with the map.
            preset = KINETICS.transforms()
            pictures = np.stack([picture(frame, tuple(preset.resize_size)) for frame in frames])
            clip = self.tensor(pictures, (preset.mean, preset.std)).transpose(0, 1)
            people = self._people(middle) if "agents" in parts else None
            snippet = pooled(self.backbone(clip[None])[0].mean(1), people)
        if "words" in parts:
            snippet.vectors["words"] = self._embed_frame(middle)
        if "detector_words" in parts:
            found = self._detect(self.labeller, middle)
            names = [CATEGORIES[index] for index in found["labels"][found["scores"] >= LABEL_SCORE].tolist()]
            snippet.labels["detector_words"] = [name for name in names if name != "N/A"]
        return snippet

    def _detect(self, network: Any, frame: av.VideoFrame) -> dict[str, Tensor]:
        """Detections, surest first. The network normalises its input itself."""
        height, width = fitted_size(frame, *_DETECTOR_SIDES)
        found = network([self.tensor(picture(frame, (height, width)), None)])[0]
        return {**found, "boxes": found["boxes"] / found["boxes"].new_tensor([width, height, width, height])}

    def _people(self, frame: av.VideoFrame) -> Tensor:
        found = self._detect(self.detector, frame)
        is_person = found["labels"] == CATEGORIES.index("person")
        return found["boxes"][is_person & (found["scores"] >= self.settings.person_score)]

    def _embed_frame(self, frame: av.VideoFrame) -> np.ndarray:
        """As CLIP was trained: the short side resized, then the centre square."""
        height, width = (max(side, _CLIP_SIDE) for side in fitted_size(frame, _CLIP_SIDE, 100 * _CLIP_SIDE))
        top, left = (height - _CLIP_SIDE) // 2, (width - _CLIP_SIDE) // 2
        square = picture(frame, (height, width))[None, top : top + _CLIP_SIDE, left : left + _CLIP_SIDE]
        pixels = self.tensor(square, (open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD))
        return self.clip.encode_image(pixels, normalize=True)[0].cpu().numpy()

    @cached_property
    def tokenizer(self) -> Any:
        return open_clip.get_tokenizer(CLIP)

    def encode_text(self, texts: list[str]) -> Tensor:
        return self.clip.encode_text(self.tokenizer(texts).to(self.device))

    def labels(self) -> list[str]:
        return [name for name in CATEGORIES if name not in ("N/A", "__background__")]


def _with_weights(network: nn.Module, path: Path) -> nn.Module:
    weights = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    network.load_state_dict(weights, strict=True)
    return network
