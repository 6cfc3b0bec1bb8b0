"""Pretrained networks that a CPU can afford, on each snippet's middle frame."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import av
import timm
import torch
import transformers
from timm.data import ImageNetInfo
from torch import Tensor
from torchvision.ops import box_convert

from vltint.config.base import Part
from vltint.data.video import fitted_size, picture
from vltint.features.base import Snippet
from vltint.features.networks import IMAGENET, LABEL_SCORE, NetworkExtractors, loading, pooled

CLASSIFIER = "timm/resnet18.a1_in1k"
DETECTOR = "facebook/detr-resnet-50"
TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_CLASSIFIER_SIZE, _CLASSIFIER_LABELS = (224, 224), 10
_DETECTOR_SIDES = (256, 456)  # its default of 800 costs ten times as much
_REMEDY = "Check the connection to huggingface.co, or fill the Hugging Face cache on a connected machine."

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class LightExtractors(NetworkExtractors):
    @cached_property
    def classifier(self) -> Any:
        return self.load(CLASSIFIER, _REMEDY, lambda: timm.create_model(f"hf_hub:{CLASSIFIER}", pretrained=True))

    @cached_property
    def detector(self) -> Any:
        return self.load(DETECTOR, _REMEDY, lambda: _pretrained(transformers.DetrForObjectDetection, DETECTOR))

    @cached_property
    def text_encoder(self) -> Any:
        return self.load(TEXT_ENCODER, _REMEDY, lambda: _pretrained(transformers.AutoModel, TEXT_ENCODER))

    @cached_property
    def tokenizer(self) -> Any:
        with loading(TEXT_ENCODER, _REMEDY):
            return transformers.AutoTokenizer.from_pretrained(TEXT_ENCODER)

    @cached_property
    def class_names(self) -> list[str]:
        classes = ImageNetInfo()
        return [classes.index_to_description(i).split(",")[0].lower() for i in range(classes.num_classes())]

    @cached_property
    def object_names(self) -> dict[int, str]:
        with loading(DETECTOR, _REMEDY):
            names = transformers.AutoConfig.from_pretrained(DETECTOR).id2label
        return {index: name.lower() for index, name in names.items() if name != "N/A"}

    @torch.inference_mode()
    def look(self, frames: Sequence[av.VideoFrame], parts: Collection[Part]) -> Snippet:
        people, objects = self._detect(frames[0]) if set(parts) != {"environment"} else (None, [])
        pixels = self.tensor(picture(frames[0], _CLASSIFIER_SIZE)[None], IMAGENET)
        feature_map = self.classifier.forward_features(pixels)
        classes = self.classifier.forward_head(feature_map)[0].topk(_CLASSIFIER_LABELS).indices.tolist()
        snippet = pooled(feature_map[0], people)
        snippet.labels = {
            "words": objects + [self.class_names[i] for i in classes],
            "detector_words": objects,
        }
        return snippet

    def _detect(self, frame: av.VideoFrame) -> tuple[Tensor, list[str]]:
        """The people's boxes and all things' names, surest first."""
        pixels = self.tensor(picture(frame, fitted_size(frame, *_DETECTOR_SIDES))[None], IMAGENET)
        found = self.detector(pixel_values=pixels)
        scores, classes = found.logits[0].softmax(-1)[:, :-1].max(-1)  # the last class is "nothing"
        scores, order = scores.sort(descending=True, stable=True)
        boxes = box_convert(found.pred_boxes[0, order], "cxcywh", "xyxy").clamp(0, 1)
        named = [
            (self.object_names.get(i), score) for i, score in zip(classes[order].tolist(), scores.tolist(), strict=True)
        ]
        people = [name == "person" and score >= self.settings.person_score for name, score in named]
        return boxes[people], [name for name, score in named if name and score >= LABEL_SCORE]

    def encode_text(self, texts: list[str]) -> Tensor:
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=256, return_tensors="pt").to(
            self.device
        )
        return (self.text_encoder(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)

    def labels(self) -> list[str]:
        return [*self.object_names.values(), *self.class_names]


def _pretrained(architecture: Any, name: str) -> Any:
    """transformers fills weights that a checkpoint lacks with random ones, and only warns."""
    network, report = architecture.from_pretrained(name, use_safetensors=True, output_loading_info=True)
    if report["missing_keys"]:
        raise ValueError(f"the checkpoint lacks {sorted(report['missing_keys'])[:3]}")
    return network
