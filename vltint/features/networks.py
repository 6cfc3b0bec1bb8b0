"""What the extractor sets with pretrained networks share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import roi_align

from vltint._errors import InputError
from vltint._progress import bar
from vltint.config.features import ExtractorSettings
from vltint.features.base import Extractors, Snippet

IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
LABEL_SCORE = 0.5  # a detection this sure gives a scene word
_TEXT_BATCH = 128


class NetworkExtractors(Extractors):
    def __init__(self, settings: ExtractorSettings) -> None:
        super().__init__(settings)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.threads = torch.get_num_threads()

    def load(self, name: str, remedy: str, build: Callable[[], Any]) -> Any:
        """A network with its weights, or an error. There is no falling back on random ones."""
        with loading(name, remedy):
            return build().eval().to(self.device)

    def tensor(self, pictures: np.ndarray, normalisation: tuple[Sequence[float], Sequence[float]] | None) -> Tensor:
        """Bytes (..., height, width, 3) -> floats (..., 3, height, width)"""
        pixels = torch.from_numpy(pictures).to(self.device) / 255
        if normalisation:
            mean, deviation = (pixels.new_tensor(values) for values in normalisation)
            pixels = (pixels - mean) / deviation
        return pixels.movedim(-1, -3)

    @abstractmethod
    def encode_text(self, texts: list[str]) -> Tensor: ...

    @torch.inference_mode()
    def embed_text(self, texts: Sequence[str]) -> np.ndarray:
        starts = bar(range(0, len(texts), _TEXT_BATCH), "embed text", "batch")
        vectors = [self.encode_text(list(texts[start : start + _TEXT_BATCH])).cpu() for start in starts]
        return F.normalize(torch.cat(vectors), dim=-1).numpy()


@contextmanager
def loading(name: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each hub and file format raises its own kinds
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"The weights of {name} could not be loaded ({cause}). {remedy}") from error


def pooled(feature_map: Tensor, boxes: Tensor | None) -> Snippet:
    """The environment and the agents from one map (C, height, width). Boxes are in fractions of the frame."""
    snippet = Snippet(vectors={"environment": feature_map.mean((1, 2)).cpu().numpy()})
    if boxes is not None:
        height, width = feature_map.shape[1:]
        on_map = boxes * boxes.new_tensor([width, height, width, height])
        snippet.agents = roi_align(feature_map[None], [on_map], 4, aligned=True).mean((2, 3)).cpu().numpy()
        snippet.boxes = boxes.cpu().numpy()
    return snippet
