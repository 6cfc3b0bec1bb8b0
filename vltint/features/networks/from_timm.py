"""timm's picture models and classifiers."""

import json
from pathlib import Path

import timm
import torch
from huggingface_hub import hf_hub_download
from timm.data import ImageNetInfo, infer_imagenet_subset, resolve_data_config
from torch import Tensor, nn

from vltint.features.networks.base import Network, Source, View, patch_map, views, with_weights
from vltint.features.networks.framing import Framing
from vltint.features.networks.hub import commit_of


class TimmNetwork(Network):
    def __init__(self, source: Source, device: torch.device) -> None:
        super().__init__(source, device)
        name, folder = source.settings.name, source.settings.folder
        if folder or "/" in name:
            commit = None if folder else commit_of(name, source.revisions)
            self._name = f"local-dir:{folder}" if folder else f"hf-hub:{name}@{commit}"
            file = folder / "config.json" if folder else Path(hf_hub_download(name, "config.json", revision=commit))
            stored = json.loads(file.read_bytes())
            self._config = stored.get("pretrained_cfg", {}) | stored
        else:
            if name not in (known := timm.list_pretrained()) and name not in timm.list_models(pretrained=False):
                raise source.unknown("model", name, known)
            self._name, self._config = name, timm.get_pretrained_cfg(name).to_dict()
        self.class_names = dict(enumerate(_class_names(self._config)))
        self.kind = "classifier" if self.class_names else "picture model"

    def build(self) -> nn.Module:
        if self.source.weights:
            return with_weights(timm.create_model(self._name, pretrained=False), self.source.weights)
        repository = None if ":" in self._name else self._config.get("hf_hub_id")
        pinned = repository and {"hf_hub_id": f"{repository}@{commit_of(repository, self.source.revisions)}"}
        return timm.create_model(self._name, pretrained=True, pretrained_cfg_overlay=pinned)

    def trained_framing(self) -> Framing:
        config = resolve_data_config(model=self.module)
        _, height, width = config["input_size"]
        short_side = None if config["crop_mode"] == "squash" else int(min(height, width) / config["crop_pct"])
        return Framing((height, width), config["mean"], config["std"], short_side=short_side)

    def forward(self, pixels: Tensor) -> list[View]:
        module = self.module
        feature_maps = features = module.forward_features(pixels)
        if features.ndim == 3:
            feature_maps = patch_map(features, *module.patch_embed.grid_size)
        elif getattr(module, "output_fmt", "NCHW") == "NHWC":
            feature_maps = features.movedim(-1, 1)
        class_scores = module.forward_head(features) if self.class_names else None
        return views(module.forward_head(features, pre_logits=True), feature_maps, class_scores)


def _class_names(config: dict) -> list[str]:
    if config.get("label_names"):
        return [name.lower() for name in config["label_names"]]
    if subset := infer_imagenet_subset(config):
        classes = ImageNetInfo(subset)
        return [classes.index_to_description(index).split(",")[0].lower() for index in range(classes.num_classes())]
    return []
