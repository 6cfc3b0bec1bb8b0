"""The interface of a pretrained network."""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from vltint._base.cuda import attention_without_cudnn, in_bf16
from vltint._base.errors import InputError
from vltint._base.progress import bar
from vltint.config.networks import NetworkSettings
from vltint.features.networks.folding import fold_frozen_norms
from vltint.features.networks.framing import Framing

Kind = Literal["picture model", "video model", "classifier", "vision-language model", "detector", "text model"]
_TEXT_BATCH = 128
# Detectors are most of the work. bfloat16 would round a box's corner to 4 or 8 pixels.
_DETECTOR_PRECISION = {"cuda": torch.float16}


@dataclass(frozen=True)
class Source:
    """A network's settings, and the keys of params.yaml that a message about it names."""

    settings: NetworkSettings
    role: str
    weights: Path | None = None
    weights_key: str | None = None
    revisions: Mapping[str, str] = field(default_factory=dict)
    cpu_bf16: bool = False

    @contextmanager
    def failing(self, verb: str = "loaded") -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # each hub and file format raises its own kinds
            cause = " ".join(str(error).split())[:300].rstrip(".")
            raise self.error(f"could not be {verb} ({cause}). {self._remedy}") from error

    def error(self, problem: str) -> InputError:
        return InputError(f"extractors.{self.role}: {self.settings.model} {problem}")

    def unknown(self, what: str, name: str, known: Iterable[str]) -> InputError:
        nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.3)
        hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
        return self.error(f"is unknown: {self.settings.library} has no {what} '{name}'.{hint}")

    @property
    def _remedy(self) -> str:
        if self.weights:
            return f"Check that extractors.weights.{self.weights_key}, {self.weights}, holds this network's tensors."
        if self.settings.folder:
            return "Check that the folder holds the whole model, as its library saves it."
        if self.settings.library == "transformers":
            return "Check its name and the connection to huggingface.co, or name a local folder."
        return f"Check its name and the connection, or set extractors.weights.{self.role} to a local file."


@dataclass(frozen=True)
class View:
    """What a network that is no detector makes of one picture or clip."""

    vector: Tensor  # (width,)
    feature_map: Tensor  # (C, height, width)
    class_scores: Tensor | None = None


@dataclass(frozen=True)
class Detections:
    """Surest first."""

    boxes: Tensor  # (N, 4), in fractions of the frame
    scores: Tensor
    classes: Tensor


class Network(ABC):
    """Making one reads only its description. Its weights load on first use, and never fall back on random ones."""

    kind: Kind
    class_names: Mapping[int, str] = {}
    frames = 1  # of a snippet

    def __init__(self, source: Source, device: torch.device) -> None:
        self.source, self.device = source, device

    @abstractmethod
    def build(self) -> nn.Module: ...

    @abstractmethod
    def trained_framing(self) -> Framing: ...

    @abstractmethod
    def forward(self, pixels: Tensor) -> Sequence[View | Detections]: ...

    def encode_text(self, texts: list[str]) -> Tensor:
        raise NotImplementedError(f"a {self.kind} reads no text")

    @cached_property
    def module(self) -> Any:
        with self.source.failing():
            fold_frozen_norms(module := self.build().eval(), self.kind == "detector")
            return module.to(self.device)

    @cached_property
    def framing(self) -> Framing:
        with self.source.failing():
            return self.trained_framing()

    @torch.inference_mode()
    @attention_without_cudnn()
    def see(self, pictures: Sequence[np.ndarray]) -> Sequence[View | Detections]:
        """Bytes of one shape: (height, width, 3), or for a video model (frames, height, width, 3)."""
        pixels = self.framing.normalised(torch.from_numpy(np.stack(pictures)).to(self.device))
        if self.kind != "detector":
            with self._precision():
                seen = cast(Sequence[View], self.forward(pixels))
            return [replace(each, vector=each.vector.float(), feature_map=each.feature_map.float()) for each in seen]
        if self.device.type not in _DETECTOR_PRECISION:
            return self.forward(pixels)
        with torch.autocast(self.device.type, _DETECTOR_PRECISION[self.device.type]):
            found = cast(Sequence[Detections], self.forward(pixels))
        return [Detections(each.boxes.float(), each.scores.float(), each.classes) for each in found]

    @torch.inference_mode()
    @attention_without_cudnn()
    def embed_text(self, texts: Sequence[str]) -> np.ndarray:
        starts = bar(range(0, len(texts), _TEXT_BATCH), "embed text", "batch")
        with self._precision():
            vectors = [self.encode_text(list(texts[start : start + _TEXT_BATCH])).float().cpu() for start in starts]
        return F.normalize(torch.cat(vectors), dim=-1).numpy()

    def _precision(self) -> torch.autocast:
        """The weights load first, since building and folding them must stay in float32."""
        _ = self.module
        return in_bf16(self.device, on_gpu=False, on_cpu=self.source.cpu_bf16)


def with_weights(module: nn.Module, path: Path) -> nn.Module:
    weights: Any = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    module.load_state_dict(weights.get("model_state", weights), strict=True)  # as PyTorchVideo nests them
    return module


def views(vectors: Tensor, feature_maps: Tensor, class_scores: Tensor | None = None) -> list[View]:
    scores = [None] * len(vectors) if class_scores is None else class_scores
    return [View(*each) for each in zip(vectors, feature_maps, scores, strict=True)]


def patch_map(tokens: Tensor, rows: int, columns: int) -> Tensor:
    """(B, L, C) -> (B, C, rows, columns). Class and register tokens stand before the patches."""
    return tokens[:, -rows * columns :].unflatten(1, (rows, columns)).movedim(-1, 1)


@contextmanager
def outputs_of(module: nn.Module, inputs: bool = False) -> Iterator[list[Any]]:
    """Collects what an inner module gives, or is given."""
    seen: list[Any] = []
    with module.register_forward_hook(lambda _, given, output: seen.append(given[0] if inputs else output)):
        yield seen
