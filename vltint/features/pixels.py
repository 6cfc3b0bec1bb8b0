"""The sample's extractors: plain image processing, with nothing to download."""

from collections.abc import Collection, Sequence

import av
import numpy as np
from PIL import Image
from scipy import ndimage

from vltint.config.base import Part
from vltint.data.cartoon import HEIGHT, HORIZON, PERSON, SHAPES, WIDTH, stencil
from vltint.data.video import picture
from vltint.features.base import Extractors
from vltint.features.snippets import Snippet

_PROPS = {name: stencil(name, 1) for name in SHAPES if name != PERSON}
# Like a real detector, this one knows only some of the things that captions name.
_DETECTABLE = {PERSON, "ball", "kite", "bench"}
_AGENT_WIDTH, _TEXT_WIDTH, _CONTRAST, _MIN_PIXELS = 9, 64, 55, 60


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
                agents.append(_appearance(image[rows, columns]))
                boxes.append([columns.start / WIDTH, rows.start / HEIGHT, columns.stop / WIDTH, rows.stop / HEIGHT])
            else:
                cells = np.asarray(Image.fromarray(shape.astype(np.float32)).resize((7, 7), Image.Resampling.BOX))
                props.append(min(_PROPS, key=lambda name: np.abs(cells - _PROPS[name]).sum()))
        return Snippet(
            vectors={"environment": _waves(np.concatenate([sky, ground]))},
            agents=np.reshape(agents, (-1, _AGENT_WIDTH)),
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


def _appearance(figure: np.ndarray) -> np.ndarray:
    """The shirt's colour, from its middle: the figure's edges would give the ground's colour away."""
    height, width = figure.shape[:2]
    shirt = figure[height * 4 // 11 : height * 6 // 11 + 1, width // 3 : width - width // 3]
    return _waves(np.median(shirt, axis=(0, 1)))


def _waves(colours: np.ndarray) -> np.ndarray:
    """Spreads colours over more dimensions, so that LayerNorm does not make light and dark alike."""
    return np.concatenate([np.sin(rate * colours / 255) for rate in (2, 5, 9)])
