"""torchvision's classifiers, video models and detectors."""

from typing import Any

import torch
from torch import Tensor, nn
from torchvision import models
from torchvision.ops import FrozenBatchNorm2d

from vltint.features.networks.base import (
    Detections,
    Kind,
    Network,
    Source,
    View,
    outputs_of,
    patch_map,
    views,
    with_weights,
)
from vltint.features.networks.framing import Framing

_KINDS: dict[str, Kind] = {
    "ImageClassification": "classifier",
    "VideoClassification": "video model",
    "ObjectDetection": "detector",
}
_CLIP_FRAMES = 16


class TorchvisionNetwork(Network):
    """Named ARCHITECTURE or ARCHITECTURE/WEIGHTS."""

    def __init__(self, source: Source, device: torch.device) -> None:
        super().__init__(source, device)
        if source.settings.folder:
            raise source.error(f"is a folder. Name the architecture, and its file in extractors.weights.{source.role}.")
        self._name, _, tag = source.settings.name.lower().partition("/")
        if self._name not in models.list_models():
            raise source.unknown("model", self._name, models.list_models())
        choices = models.get_model_weights(self._name).__members__
        if (tag := tag.upper() or "DEFAULT") not in choices:
            raise source.unknown("such model with the weights", tag, choices)
        self._weights = choices[tag]
        self._preset = self._weights.transforms()
        if (task := type(self._preset).__name__) not in _KINDS:
            raise source.error(f"is for {task}. Name a classifier, a video model or a detector.")
        self.kind = _KINDS[task]
        self.frames = _CLIP_FRAMES if self.kind == "video model" else 1
        names = enumerate(self._weights.meta["categories"])
        self.class_names = {index: name.lower() for index, name in names if name not in ("N/A", "__background__")}

    def build(self) -> nn.Module:
        if self.source.weights:
            bare = {"weights_backbone": None} if self.kind == "detector" else {}
            module: Any = with_weights(models.get_model(self._name, weights=None, **bare), self.source.weights)
            if hasattr(module, "transform_input"):  # Inception's weights expect it
                module.transform_input = True
        else:
            module = models.get_model(self._name, weights=self._weights, progress=False)
        if self.kind == "detector":
            self._adapt_detector(module)
        return module

    def _adapt_detector(self, module: Any) -> None:
        if sides := self.source.settings.sides:
            module.transform.min_size, module.transform.max_size = sides[:1], sides[1]
        if self._name.startswith("maskrcnn"):
            module.roi_heads.mask_head = None  # no mask is read
        if self._name.endswith("resnet50_fpn") and not self._name.startswith("fcos"):
            for layer in module.modules():
                if isinstance(layer, nn.BatchNorm2d | FrozenBatchNorm2d):
                    layer.eps = 1e-30  # these COCO weights were trained with 0, which BatchNorm2d refuses

    def trained_framing(self) -> Framing:
        if self.kind == "detector":  # which normalises its input itself
            return Framing((self.module.transform.min_size[-1], self.module.transform.max_size), keeps_shape=True)
        preset = self._preset
        if len(preset.resize_size) == 2:
            return Framing(tuple(preset.resize_size), preset.mean, preset.std)
        size = (preset.crop_size[0], preset.crop_size[-1])
        return Framing(size, preset.mean, preset.std, short_side=preset.resize_size[0])

    def forward(self, pixels: Tensor) -> list[View] | list[Detections]:
        module, (height, width) = self.module, pixels.shape[-2:]
        if self.kind == "detector":
            frame = pixels.new_tensor([width, height, width, height])
            return [Detections(each["boxes"] / frame, each["scores"], each["labels"]) for each in module(list(pixels))]
        last = next((name for name in ("avgpool", "encoder", "features") if hasattr(module, name)), None)
        if last is None:
            raise self.source.error("has no feature map that can be read. Name another model.")
        with outputs_of(getattr(module, last), inputs=last == "avgpool") as seen:
            class_scores = module(pixels)
        (feature_maps,) = seen
        if last == "encoder":
            feature_maps = patch_map(feature_maps, height // module.patch_size, width // module.patch_size)
        elif self.kind == "video model":
            feature_maps = feature_maps.mean(2)
        return views(feature_maps.mean((2, 3)), feature_maps, class_scores)
