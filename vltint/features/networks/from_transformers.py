"""Hugging Face's vision-language, picture and text models, classifiers and detectors."""

from functools import cached_property
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from vltint.features.networks.base import Detections, Kind, Network, Source, View, outputs_of, patch_map, views
from vltint.features.networks.framing import Framing
from vltint.features.networks.hub import commit_of

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

_AUTO_CLASSES = {"detector": "AutoModelForObjectDetection", "classifier": "AutoModelForImageClassification"}
_MOST_TOKENS = 256
# The order in which each video model lists its patches: by time, height and width, or with time last.
_PATCH_ORDERS = {"xclip": "thw", "videomae": "thw", "timesformer": "hwt"}


class TransformersNetwork(Network):
    def __init__(self, source: Source, device: torch.device) -> None:
        super().__init__(source, device)
        self._name = str(source.settings.folder or source.settings.name)
        # Given a branch without safetensors, transformers would ask the hub to convert it in a pull request.
        commit = None if source.settings.folder else commit_of(self._name, source.revisions)
        self._reading = {"revision": commit, "trust_remote_code": False}
        self._config = transformers.AutoConfig.from_pretrained(self._name, **self._reading)
        self.kind = self._kind()
        self._vision = getattr(self._config, "vision_config", self._config)
        if self.kind == "video model":
            self.frames = self._vision.num_frames
        if self.kind in _AUTO_CLASSES:
            names = {index: name.split(",")[0] for index, name in self._config.id2label.items() if name != "N/A"}
            self.class_names = {index: name.lower() for index, name in names.items()}

    def _kind(self) -> Kind:
        architecture = "".join(self._config.architectures or ())
        if self._config.model_type in _PATCH_ORDERS:
            return "video model"
        if "ForObjectDetection" in architecture:
            return "detector"
        if "ForImageClassification" in architecture:
            return "classifier"
        base = transformers.MODEL_MAPPING[type(self._config)]
        if hasattr(base, "get_image_features") and hasattr(base, "get_text_features"):
            return "vision-language model"
        if base.main_input_name == "input_ids" and not hasattr(self._config, "vision_config"):
            return "text model"
        if base.main_input_name == "pixel_values" and not hasattr(self._config, "num_frames"):
            return "picture model"
        raise self.source.error(
            f"is a {self._config.model_type} model, which reads neither single pictures nor text alone. "
            "Of video models, X-CLIP, VideoMAE and TimeSformer can be the backbone."
        )

    def build(self) -> nn.Module:
        module, report = getattr(transformers, _AUTO_CLASSES.get(self.kind, "AutoModel")).from_pretrained(
            self._name, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **self._reading
        )
        # transformers fills what a checkpoint lacks with random weights, and only warns.
        lacking = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
        if lacking:
            raise ValueError(f"the checkpoint lacks {lacking[:3]}")
        if report["missing_keys"]:  # one that was trained with another head has no pooler
            module.pooler = None
        return module.get_encoder() if self.kind == "text model" and self._config.is_encoder_decoder else module

    @cached_property
    def _processor(self) -> Any:
        return transformers.AutoImageProcessor.from_pretrained(self._name, **self._reading)

    @cached_property
    def _tokenizer(self) -> Any:
        with self.source.failing():
            return transformers.AutoTokenizer.from_pretrained(self._name, **self._reading)

    def trained_framing(self) -> Framing:
        processor, size = self._processor, dict(self._processor.size)
        colours: tuple[Any, Any] = (
            (processor.image_mean, processor.image_std) if processor.do_normalize else ((0, 0, 0), (1, 1, 1))
        )
        short_side = size.get("shortest_edge")
        if self.kind == "detector" and (self.source.settings.sides or short_side):
            sides = self.source.settings.sides or (size["shortest_edge"], size.get("longest_edge") or 8192)
            return Framing(sides, *colours, keeps_shape=True)
        if getattr(processor, "do_center_crop", False):
            crop = dict(processor.crop_size)
            return Framing((crop["height"], crop["width"]), *colours, short_side=short_side or size["height"])
        if short_side:
            resized = int(short_side / (getattr(processor, "crop_pct", None) or 1))
            return Framing((short_side, short_side), *colours, short_side=resized)
        return Framing((size["height"], size["width"]), *colours)

    def forward(self, pixels: Tensor) -> list[View] | list[Detections]:
        if self.kind == "detector":
            return self._detect(pixels)
        if self.kind == "video model":
            return self._watch(pixels)
        class_scores = None
        if self.kind == "vision-language model":
            output = self.module.get_image_features(pixel_values=pixels)
        elif self.kind == "classifier":
            with outputs_of(self.module.base_model) as seen:
                class_scores = self.module(pixel_values=pixels).logits
            (output,) = seen
        else:
            output = self.module(pixel_values=pixels)
        hidden, pooled = output.last_hidden_state, output.get("pooler_output")
        if hidden.ndim == 3:
            config = self._vision
            stride = config.patch_size * 2 ** (len(getattr(config, "depths", [0])) - 1)  # Swin's stages halve the grid
            hidden = patch_map(hidden, *(side // stride for side in pixels.shape[2:]))
        return views(hidden.mean((2, 3)) if pooled is None else pooled.flatten(1), hidden, class_scores)

    def _watch(self, pixels: Tensor) -> list[View]:
        """(B, 3, frames, height, width). The map is the mean over time."""
        kind, clips = self._config.model_type, pixels.transpose(1, 2)
        rows, columns = (side // self._vision.patch_size for side in pixels.shape[3:])
        output = (self.module.get_video_features if kind == "xclip" else self.module)(pixel_values=clips)
        tokens = output.last_hidden_state  # in which X-CLIP has a row for each frame
        patches = tokens[:, tokens.shape[1] % (rows * columns) :].reshape(len(clips), -1, tokens.shape[-1])
        if _PATCH_ORDERS[kind] == "thw":
            maps = patches.unflatten(1, (-1, rows, columns)).mean(1)
        else:
            maps = patches.unflatten(1, (rows, columns, -1)).mean(3)
        # Each is what the model's own classifier reads.
        vectors = output.pooler_output if kind == "xclip" else tokens.mean(1) if kind == "videomae" else tokens[:, 0]
        return views(vectors, maps.movedim(-1, 1))

    def _detect(self, pixels: Tensor) -> list[Detections]:
        detections = []
        for found in self._processor.post_process_object_detection(self.module(pixel_values=pixels), threshold=0):
            scores, order = found["scores"].sort(descending=True, stable=True)
            detections.append(Detections(found["boxes"][order].clamp(0, 1), scores, found["labels"][order]))
        return detections

    def encode_text(self, texts: list[str]) -> Tensor:
        if self.kind == "vision-language model":
            # SigLIP reads its last slot, so it must get the full length that it was trained on.
            length = min(self._config.text_config.max_position_embeddings, _MOST_TOKENS)
            return self.module.get_text_features(**self._tokens(texts, "max_length", length)).pooler_output
        tokens = self._tokens(texts, "longest", _MOST_TOKENS)
        return (self.module(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)

    def _tokens(self, texts: list[str], padding: str, length: int) -> Any:
        tokens = self._tokenizer(texts, padding=padding, truncation=True, max_length=length, return_tensors="pt")
        return tokens.to(self.device)
