"""Words and their ids."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

SPECIAL_TOKENS = ("[PAD]", "[CLS]", "[SEP]", "[VID]", "[BOS]", "[EOS]", "[UNK]")
PAD, CLS, SEP, VID, BOS, EOS, UNK = range(len(SPECIAL_TOKENS))


def tokenize(sentence: str) -> list[str]:
    """Returns the lower-case words and punctuation, as training reads a sentence."""
    from nltk.tokenize import NLTKWordTokenizer  # slow to import, and only one job tokenizes

    return NLTKWordTokenizer().tokenize(sentence.lower())


def as_tokens(sentence: str) -> str:
    """Spelt as VLTinT spells, which is what the vltint protocol expects."""
    return " ".join(tokenize(sentence))


def as_prose(sentence: str) -> str:
    """From a model's tokens to a sentence as people write it."""
    from nltk.tokenize import TreebankWordDetokenizer  # slow to import

    text = TreebankWordDetokenizer().detokenize(sentence.split())
    # The detokenizer expects one full stop, at the end.
    text = re.sub(r" ([.!?])(?= |$)", r"\1", text).rstrip(" ,;:")
    text = re.sub(r"(^\W*|[.!?] )(\w)", lambda start: start[1] + start[2].upper(), text)
    text = re.sub(r"\bi\b(?![.-]\w)", "I", text)
    return text if not text or text.rstrip("\"')").endswith((".", "!", "?")) else f"{text}."


def frequent_words(sentences: Iterable[Sequence[str]], at_least: int) -> list[str]:
    counts = Counter(word for sentence in sentences for word in sentence)
    return sorted(word for word, count in counts.items() if count >= at_least)


@dataclass(frozen=True)
class Vocabulary:
    """Ids run over the special tokens, the words a model can write, then the labels it can only read."""

    words: tuple[str, ...]
    labels: tuple[str, ...] = ()

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return SPECIAL_TOKENS + self.words + self.labels

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    @property
    def output_size(self) -> int:
        return len(SPECIAL_TOKENS) + len(self.words)

    def encode(self, words: Iterable[str]) -> list[int]:
        """Returns the ids of the words, with [UNK] for those that a model cannot write."""
        ids = (self.ids.get(word, UNK) for word in words)
        return [index if index < self.output_size else UNK for index in ids]

    def decode(self, ids: Iterable[int]) -> str:
        return " ".join(self.tokens[index] for index in ids)
