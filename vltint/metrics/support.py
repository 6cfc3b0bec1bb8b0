"""`support`: how much of what a paragraph says its references bear out. It is this project's own metric."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from vltint.metrics.arrays import Texts
from vltint.metrics.base import Corpus, MeanInPercent
from vltint.metrics.meteor.paraphrases import paraphrases
from vltint.metrics.meteor.resources import function_words
from vltint.metrics.meteor.wordnet import senses, stem

_NEARBY = 3  # content words to either side
_OUT_OF_CONTEXT = 0.75  # the credit for a word whose neighbours the reference does not have near it


class Support(MeanInPercent):
    title = "content that the references support"
    uses_corpus = True

    def statistics(self, corpus: Corpus) -> list[float]:
        said = list(map(_content_words, corpus.predictions))
        true = [list(map(_content_words, references)) for references in corpus.references]
        held = [{word for reference in references for word in reference} for references in true]
        alike = _alike({word for words in said for word in words}, set().union(*held))
        holders = Counter(root for words in held for root in set(map(stem, words)))
        rarity = {root: math.log((len(true) + 1) / (holders[root] + 0.5)) for root in map(stem, alike)}
        return [_support(words, references, alike, rarity) for words, references in zip(said, true, strict=True)]


def _content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", text) if word not in function_words()]


def _alike(said: set[str], true: set[str]) -> dict[str, set[str]]:
    """For each word said, the references' words that have its stem, or are both its synonym and its paraphrase.

    Either list alone is too loose: raters often called such a word wrong.
    """
    by_stem = defaultdict(set)
    for word in true:
        by_stem[stem(word)].add(word)
    alike = {word: set(by_stem[stem(word)]) for word in said}
    if words := sorted(said | true):
        found = paraphrases().find(Texts.of([(word,) for word in words]))
        word_of = {phrase: words[place] for phrase, place in zip(found.phrase, found.place, strict=True)}
        for pair in zip(*paraphrases().between(found.phrase, found.phrase), strict=True):
            for first, second in (map(word_of.__getitem__, each) for each in (pair, pair[::-1])):
                if first in said and second in true and senses(first) & senses(second):
                    alike[first].add(second)
    return alike


def _support(
    words: list[str], references: Sequence[list[str]], alike: Mapping[str, set[str]], rarity: Mapping[str, float]
) -> float:
    """The root spreads the low shares, which are the usual ones, since references leave much unsaid."""
    if not words:
        return 0.0
    times = Counter(map(stem, words))  # so that repeating a word gains nothing
    weights = [rarity[root] / times[root] for root in map(stem, words)]
    credits = np.max([_credits(words, reference, alike) for reference in references], 0)
    return math.sqrt(np.average(credits, weights=weights))


def _credits(words: list[str], reference: list[str], alike: Mapping[str, set[str]]) -> np.ndarray:
    """For each word, its best match's: 1 at the same point of the story, and falling to 0 at the other end."""
    places = defaultdict(list)
    for place, word in enumerate(reference):
        places[word].append(place)
    matches = {word: np.array([p for other in alike[word] for p in places.get(other, ())]) for word in set(words)}
    credits = np.zeros(len(words))
    for place, word in enumerate(words):
        if len(found := matches[word]):
            neighbours = [*words[max(place - 1, 0) : place], *words[place + 1 : place + 2]]
            is_neighbour = np.zeros(len(reference) + 2 * _NEARBY, bool)
            is_neighbour[np.concatenate([[], *map(matches.__getitem__, neighbours)]).astype(int) + _NEARBY] = True
            in_context = is_neighbour[found[:, None] + np.r_[:_NEARBY, _NEARBY + 1 : 2 * _NEARBY + 1]].any(1)
            nearness = 1 - abs((found + 0.5) / len(reference) - (place + 0.5) / len(words))
            credits[place] = (nearness * np.where(in_context | (not neighbours), 1, _OUT_OF_CONTEXT)).max()
    return credits
