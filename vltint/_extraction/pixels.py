"""The sample's extractors: plain image processing, with nothing to download."""

from collections.abc import Collection, Sequence

import av
import numpy as np
from PIL import Image
from scipy import ndimage

from vltint._config.components import Part
from vltint._datasets.cartoon import HEIGHT, HORIZON, PERSON, SHAPES, WIDTH, stencil
from vltint._extraction.base import Extractors, Snippet
from vltint._extraction.video import picture

_PROPS = {name: stencil(name, 1) for name in SHAPES if name != PERSON}
# Like a real detector, this one knows only some of the things that captions name.
_DETECTABLE = {PERSON, "ball", "kite", "bench"}
_AGENT_GRID, _TEXT_WIDTH, _CONTRAST, _MIN_PIXELS = (3, 4), 64, 55, 60


class PixelsExtractors(Extractors):
    def look(self, frames: Sequence[av.VideoFrame], parts: Collection[Part]) -> Snippet:
        image = picture(frames[0], (HEIGHT, WIDTH)).astype(np.float32)
        # Medians of strips that nothing stands in, so the environment holds no trace of people or props.
        sky, ground = (np.median(strip, axis=(0, 1)) for strip in (image[:8], image[-4:]))
        background = np.where(np.arange(HEIGHT)[:, None, None] < HORIZON, sky, ground)
        foreground = np.abs(image - background).max(-1) > _CONTRAST
        foreground[: HORIZON + 3] = False
        blobs, _ = ndimage.label(ndimage.binary_dilation(foreground, iterations=2))

        agents, boxes, props = [], [], []
        for rows, columns in ndimage.find_objects(blobs * foreground):
            shape = foreground[rows, columns]
            if shape.sum() < _MIN_PIXELS:
                continue
            if shape.shape[0] > 1.5 * shape.shape[1]:
                agents.append(_shrunk((image[rows, columns] * shape[..., None]).astype(np.uint8), _AGENT_GRID).ravel())
                boxes.append([columns.start / WIDTH, rows.start / HEIGHT, columns.stop / WIDTH, rows.stop / HEIGHT])
            else:
                cells = _shrunk(shape.astype(np.uint8) * 255, (7, 7))
                props.append(min(_PROPS, key=lambda name: np.abs(cells - _PROPS[name]).sum()))
        colours = np.concatenate([sky, ground]) / 255
        return Snippet(
            vectors={"environment": np.concatenate([np.sin(k * colours) for k in (2, 5, 9)])},
            agents=np.reshape(agents, (-1, 3 * _AGENT_GRID[0] * _AGENT_GRID[1])),
            boxes=np.reshape(boxes, (-1, 4)),
            labels={
                "words": props,
                "detector_words": [n for n in [PERSON] * len(boxes) + props if n in _DETECTABLE],
            },
        )

    def embed_text(self, texts: Sequence[str]) -> np.ndarray:
        """A fixed random vector per word, summed over the text."""
        vectors = np.zeros((len(texts), _TEXT_WIDTH), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.split() or [""]:
                vector += np.random.default_rng([0, *word.encode()]).standard_normal(_TEXT_WIDTH)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def labels(self) -> list[str]:
        return list(SHAPES)


def _shrunk(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BOX)) / 255
