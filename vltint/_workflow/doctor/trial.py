"""What the checks share: their outcomes, and models and videos that need no data set."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from vltint._study.study import Study
from vltint.config.base import STREAMS
from vltint.config.model import ModelSettings
from vltint.config.training import LossSettings
from vltint.data.batch import Example
from vltint.data.vocabulary import SPECIAL_TOKENS, Vocabulary
from vltint.losses import Objective
from vltint.models.base import Sizes
from vltint.models.vltint import VLTinT

_WORDS, _WIDTH, _AGENTS = 500, 64, 3
VOCABULARY = Vocabulary(tuple(f"word{number}" for number in range(_WORDS - len(SPECIAL_TOKENS))), ())
SMALL = {"width": 32, "heads": 2, "feed_forward": 32, "layers": 2}


class Fault(Exception):
    """What a check found."""


class Untried(Exception):
    """Why a check could not be made."""


@dataclass(frozen=True)
class Trial:
    study: Study
    device: torch.device
    scratch: Path  # on the disk that the study writes to


def random_objective(settings: ModelSettings) -> Objective:
    """Of the settings' streams, it reads the paper's."""
    torch.manual_seed(0)
    settings = settings.model_copy(update={"streams": tuple(each for each in settings.streams if each in STREAMS)})
    widths = (_WIDTH * (stream in settings.streams) for stream in ("environment", "agents"))
    model = VLTinT(settings, Sizes(next(widths), next(widths), _WIDTH, _WORDS, _WORDS))
    return Objective(model, LossSettings(), _WIDTH)


def random_videos(count: int, events: int = 3, snippets: int = 12, width: int = _WIDTH) -> list[Example]:
    """Each event spans half of its video."""
    random, first_word, videos = np.random.default_rng(0), len(SPECIAL_TOKENS), []
    for number in range(count):
        agents = random.integers(0, _AGENTS + 1, snippets)
        videos.append(
            Example(
                [start + np.arange(snippets // 2) for start in np.linspace(0, snippets // 2, events).astype(int)],
                random.standard_normal((snippets, width), np.float32),
                random.standard_normal((agents.sum(), width), np.float32),
                agents,
                random.integers(first_word, _WORDS, (snippets, 35)),
                [random.integers(first_word, _WORDS, 8).tolist() for _ in range(events)],
                list(range(number * events, (number + 1) * events)),
                random.standard_normal((events, _WIDTH), np.float32),
            )
        )
    return videos
