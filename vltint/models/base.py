"""The interface of what is trained."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn

from vltint._base.errors import InputError
from vltint.config.decoding import DecodingSettings
from vltint.config.model import ModelSettings
from vltint.config.streams import Kind
from vltint.config.training import LossSettings
from vltint.data.batch import Batch
from vltint.data.vocabulary import Vocabulary

LIKELIHOOD = LossSettings(label_smoothing=0, repetition_weight=0, contrastive_weight=0)


@dataclass(frozen=True)
class StreamSize:
    """A stream beyond the paper's three, of the kind `vector`, `set` or `words`."""

    name: str
    kind: Kind
    width: int  # of a vector, a member or a word's vector
    words: int = 0  # that it knows


@dataclass(frozen=True)
class Sizes:
    """The sizes that the data dictates. A stream that is off has width 0."""

    environment: int  # width of a snippet's vector
    agents: int  # width of an agent's vector
    word_vector: int  # width of VLTinT's word table
    input_tokens: int  # len(vocabulary.tokens)
    output_tokens: int  # vocabulary.output_size
    streams: tuple[StreamSize, ...] = ()  # beyond the paper's three

    @property
    def numeric(self) -> dict[str, StreamSize]:
        """The streams of vectors and of sets that are on, by name."""
        papers = StreamSize("environment", "vector", self.environment), StreamSize("agents", "set", self.agents)
        return {size.name: size for size in (*papers, *self.streams) if size.width and size.kind != "words"}

    @property
    def widths(self) -> dict[str, int]:
        """The width of each of those streams."""
        return {name: size.width for name, size in self.numeric.items()}


class Outputs(NamedTuple):
    """What VLTinT makes of a batch under teacher forcing."""

    logits: Tensor  # (R, V): a row per word and [EOS], event after event
    events: Tensor  # (N, D): the mean of each event's video rows


class CaptionModel(nn.Module, ABC):
    """A model that is trained to caption events. It owns its tokenizer, its loss and its generation.

    Subclass it for a model of your own, whose constructor also takes `model.options`.
    Its weights stay as the constructor leaves them.
    """

    decodes: Sequence[str] = ()  # the settings under `decoding` that `generate` follows. Any other is refused
    words_as_text = True  # whether streams of words come in `Batch.texts`, or as VLTinT's ids in `Batch.streams`
    _embeds_events = False  # for the contrastive term
    _sentences_at_once = 32  # that a batch searches for, counting each beam
    _saves_itself: tuple[str, ...] = ()  # how the names of the weights begin that `save` writes and `load` reads

    def __init__(self, settings: ModelSettings, sizes: Sizes) -> None:
        super().__init__()
        self.settings, self.sizes = settings, sizes

    @abstractmethod
    def loss(self, batch: Batch, settings: LossSettings) -> Tensor:
        """Takes a batch with `sentences`. Returns a scalar, or each token's loss (R,), of which the mean is taken."""

    @abstractmethod
    def generate(self, batch: Batch, decoding: DecodingSettings) -> list[str]:
        """Returns a sentence for each of the batch's N events. It is called in eval mode, without gradients."""

    @classmethod
    def build(cls, settings: ModelSettings, sizes: Sizes, sentences: Sequence[str]) -> Self:
        """Returns the model that a training starts with. Override it to fit a tokenizer to the training `sentences`."""
        return cls(settings, sizes, **settings.options)

    def save(self, folder: Path) -> None:
        """Writes into an empty folder what `load` needs besides the weights, such as a tokenizer."""

    @classmethod
    def load(cls, settings: ModelSettings, sizes: Sizes, folder: Path) -> Self:
        """Returns the model from what `save` wrote. The saved `state_dict` is then loaded into it."""
        return cls(settings, sizes, **settings.options)

    @classmethod
    def _require_decoding(cls, decoding: DecodingSettings) -> None:
        """A table would otherwise state a decoding that was not used."""
        for name in sorted(decoding.model_dump(exclude_defaults=True).keys() - set(cls.decodes)):
            raise InputError(
                f"{cls.__name__} does not list '{name}' in its `decodes`. Add it, or take out decoding.{name}."
            )

    def _use(self, vocabulary: Vocabulary) -> None:
        """Is told the words of its data set, in whose ids a study gives it `Batch.text_tokens`."""

    def _measure(self, batches: Iterable[Batch]) -> None:
        """Is shown some training videos before the first step."""

    def _teach(self, batch: Batch, settings: LossSettings, with_outputs: bool) -> tuple[Tensor, Any]:
        """The loss, and what the model's loss terms get as `outputs`."""
        return self.loss(batch, settings), None

    def _sentence_losses(self, batch: Batch) -> Tensor:
        """(N,): the negative log-probabilities of the batch's sentences. Only each video's sum need be right.

        `loss` does not say which token is whose, so it gets one video at a time. A mean is scaled by the words.
        """
        totals = []
        for video in (batch._of_videos([place]) for place in range(len(batch.order))):
            loss, words = self.loss(video, LIKELIHOOD), sum(len(each.split()) + 1 for each in video.sentences or ())
            totals.append((loss.sum() if loss.ndim else loss * words) / len(video.turns))
        return torch.stack(totals)[batch._places]

    def _kept(self, batch: Batch) -> Mapping[str, Tensor]:
        """For each stream that the model selects from, the members (S, M) that it keeps."""
        return {}
