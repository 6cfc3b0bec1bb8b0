"""What extractors see in a snippet, and a video's features from its snippets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from vltint._base.errors import InputError
from vltint.config.base import Part
from vltint.config.features import ExtractorSettings
from vltint.features.store import Features


@dataclass
class Snippet:
    """`vectors` has `environment` (width,), and `words` (width,) if scene words are picked by similarity.

    Otherwise `labels` has `words`, best first. It may also have `detector_words`.
    """

    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    agents: np.ndarray | None = None  # (people, width), surest first
    boxes: np.ndarray | None = None  # (people, 4): left, top, right and bottom, in fractions of the frame
    labels: dict[str, list[str]] = field(default_factory=dict)


def joined(
    snippets: Sequence[Snippet], duration: float, parts: Collection[Part], settings: ExtractorSettings
) -> Features:
    for snippet in snippets:
        _check(snippet, parts, settings.name)
    arrays = {name: np.stack([s.vectors[name] for s in snippets]) for name in snippets[0].vectors if name in parts}
    if "agents" in parts:
        kept = [_kept_agents(np.asarray(snippet.boxes), settings) for snippet in snippets]
        for name in ("agents", "boxes"):
            arrays[name] = np.concatenate(
                [np.asarray(getattr(s, name))[k] for s, k in zip(snippets, kept, strict=True)]
            )
    for name, array in arrays.items():
        if not (np.abs(array) <= np.finfo(np.float16).max).all():
            raise InputError(f"The extractors '{settings.name}' gave {name} that are NaN, or too large for float16.")
    arrays = {name: array.astype(np.float16) for name, array in arrays.items()}
    if "agents" in parts:
        arrays["agent_counts"] = np.array(list(map(len, kept)), np.int32)
    labels = {
        name: [list(dict.fromkeys(s.labels[name])) for s in snippets] for name in snippets[0].labels if name in parts
    }
    return Features(duration, arrays, labels)


def _kept_agents(boxes: np.ndarray, settings: ExtractorSettings) -> np.ndarray:
    if settings.agent_order == "surest":
        return np.arange(min(len(boxes), settings.max_agents))
    return np.argsort(-(boxes[:, 2:] - boxes[:, :2]).prod(1), kind="stable")[: settings.max_agents]


def _check(snippet: Snippet, parts: Collection[Part], name: str) -> None:
    has_agents = snippet.agents is not None and snippet.boxes is not None
    if lacking := set(parts) - {*snippet.vectors, *snippet.labels, *(["agents"] if has_agents else [])}:
        raise InputError(
            f"The extractors '{name}' gave no {' or '.join(sorted(lacking))} for a snippet. "
            "Give them, or take the variants that read them out of 'variants'."
        )
    for part, vector in snippet.vectors.items():
        if np.ndim(vector) != 1:
            raise InputError(f"The extractors '{name}' gave {part} of shape {np.shape(vector)}; expected (width,).")
    agents, boxes = np.shape(snippet.agents), np.shape(snippet.boxes)  # type: ignore[arg-type]
    if "agents" in parts and (len(agents) != 2 or boxes != (agents[0], 4)):
        raise InputError(
            f"The extractors '{name}' gave agents of shape {agents} and boxes of shape {boxes}; "
            "expected (people, width) and (people, 4), also where there are no people."
        )
