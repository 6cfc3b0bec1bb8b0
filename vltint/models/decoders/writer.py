"""A decoder's state while it writes a batch's paragraphs, turn by turn and word by word."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from vltint.models.decoders.base import Decoder, Rows, State, select, split_turns


class Writer(ABC):
    """Each of a turn's videos has `beam` sentences under way, which lie next to each other."""

    @abstractmethod
    def begin(self, turn: int) -> None:
        """Reads that turn's video rows."""

    @abstractmethod
    def write(self, words: Rows) -> Tensor:
        """The outputs (sentences, D) for one more row of each sentence."""

    @abstractmethod
    def follow(self, parents: Tensor) -> None:
        """Each sentence goes on from the one that `parents` names, which is of the same video."""

    @abstractmethod
    def keep(self, videos: Tensor, sentences: Tensor) -> None:
        """Goes on with only these of the videos that are under way, and their sentences."""

    @abstractmethod
    def end(self, text: Rows) -> None:
        """Remembers the finished sentences of the turn's first videos, which have another event."""


class CachedWriter(Writer):
    """For any decoder, through its `read`, `extend` and `remember`."""

    def __init__(self, decoder: Decoder, video: Rows, turns: list[int], beam: int) -> None:
        self.decoder, self.videos, self.beam = decoder, split_turns(video, turns), beam
        self.memory: State = None

    def begin(self, turn: int) -> None:
        real = self.videos[turn].real
        _, self.after_video = self.decoder.read(self.videos[turn], self.memory)
        self.cache = self.after_video
        if self.beam > 1:
            self.follow(torch.arange(len(real) * self.beam, device=real.device) // self.beam)

    def write(self, words: Rows) -> Tensor:
        outputs, self.cache = self.decoder.extend(words, self.cache)
        return outputs[:, 0]

    def follow(self, parents: Tensor) -> None:
        self.cache = select(self.cache, parents)

    def keep(self, videos: Tensor, sentences: Tensor) -> None:
        self.follow(sentences)

    def end(self, text: Rows) -> None:
        _, cache = self.decoder.extend(text, select(self.after_video, slice(len(text.real))))
        self.memory = self.decoder.remember(cache)
