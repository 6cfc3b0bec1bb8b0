"""open_clip's vision-language models."""

import logging
from functools import cached_property
from typing import Any

import open_clip
import torch
from huggingface_hub import snapshot_download
from open_clip.pretrained import download_pretrained_from_hf
from torch import Tensor, nn

from vltint.features.networks.base import Network, Source, View, views, with_weights
from vltint.features.networks.framing import Framing
from vltint.features.networks.hub import commit_of

# It says so of a model that is given its weights a moment later.
logging.getLogger("open_clip.factory").addFilter(lambda record: "initialized randomly" not in record.getMessage())
_CONFIG = "open_clip_config.json"


def lacks_its_activation(architecture: str, tag: str) -> bool:
    """Whether the tag's weights were trained with QuickGELU, which open_clip builds only if the name says so."""
    return (
        bool(tag and open_clip.get_pretrained_cfg(architecture, tag).get("quick_gelu"))
        and "quickgelu" not in architecture
    )


class OpenClipNetwork(Network):
    """Named ARCHITECTURE/TAG, hf-hub:OWNER/NAME, or by its folder."""

    kind = "vision-language model"

    def __init__(self, source: Source, device: torch.device) -> None:
        super().__init__(source, device)
        name, folder = source.settings.name, source.settings.folder
        self._name, self._tag = f"local-dir:{folder}" if folder else name, ""
        self._on_hub = ""  # OWNER/NAME/FILE, where the file may be left out
        if name.startswith("hf-hub:"):
            # open_clip takes no revision, so it is given the commit's folder.
            repository = name.removeprefix("hf-hub:")
            commit = commit_of(repository, source.revisions, _CONFIG)
            snapshot = snapshot_download(repository, revision=commit, allow_patterns=["*.json", "*.txt", "*.model"])
            self._name, self._on_hub = f"local-dir:{snapshot}", f"{repository}/"
        elif not folder:
            self._name, _, self._tag = name.partition("/")
            if self._name not in open_clip.list_models():
                raise source.unknown("architecture", self._name, open_clip.list_models())
            tags = open_clip.list_pretrained_tags_by_model(self._name)
            if not (self._tag or source.weights):
                raise source.error(f"names no weights. Add one of these after a slash: {', '.join(tags)}.")
            if self._tag and self._tag not in tags:
                raise source.unknown("such model with the weights", self._tag, tags)
            self._on_hub = open_clip.get_pretrained_cfg(self._name, self._tag).get("hf_hub", "") if self._tag else ""

    def build(self) -> nn.Module:
        preprocessing = open_clip.get_pretrained_cfg(self._name, self._tag) if self._tag else None
        options = {
            "force_preprocess_cfg": preprocessing,
            "force_quick_gelu": lacks_its_activation(self._name, self._tag),
        }
        if not self.source.weights:
            weights = self._tag or None
            if self._on_hub:
                repository, _, file = self._on_hub.rpartition("/")
                commit = commit_of(repository, self.source.revisions, _CONFIG)
                downloaded = download_pretrained_from_hf(repository, file or None, commit)
                weights = downloaded if self._tag else None  # a folder's weights are found in it
            return open_clip.create_model(self._name, weights, require_pretrained=True, **options)
        module = open_clip.create_model(self._name, load_weights=False, pretrained_text=False, **options)
        return with_weights(module, self.source.weights)

    def trained_framing(self) -> Framing:
        config = open_clip.get_model_preprocess_cfg(self.module)
        height, width = (config["size"],) * 2 if isinstance(config["size"], int) else config["size"]
        short_side = min(height, width) if config["resize_mode"] == "shortest" else None
        return Framing((height, width), config["mean"], config["std"], short_side=short_side)

    def forward(self, pixels: Tensor) -> list[View]:
        seen = self.module.forward_intermediates(image=pixels, image_indices=1, normalize=False)
        return views(seen["image_features"], seen["image_intermediates"][-1])

    @cached_property
    def _tokenizer(self) -> Any:
        with self.source.failing():
            return open_clip.get_tokenizer(self._name)

    def encode_text(self, texts: list[str]) -> Tensor:
        module, tokens = self.module, self._tokenizer(texts).to(self.device)
        if not (type(module) is open_clip.CLIP and module.text_pool_type == "argmax" and module.attn_mask is not None):
            return module.encode_text(tokens)
        # It reads its end token, which sees nothing after it. So the padding, which is most of 77 slots, can go.
        length = int(tokens.argmax(1).max()) + 1
        cut = {
            "positional_embedding": module.positional_embedding[:length],
            "attn_mask": module.attn_mask[:length, :length],
        }
        return torch.func.functional_call(module, cut, kwargs={"text": tokens[:, :length]})[1]
