"""ROUGE-L (Lin 2004), equal to pycocoevalcap's."""

from collections.abc import Sequence

from vltint.metrics.base import Corpus, MeanInPercent

_BETA = 1.2


class Rouge(MeanInPercent):
    title = "ROUGE-L"

    def statistics(self, corpus: Corpus) -> list[float]:
        return [rouge(*pair) for pair in corpus.pairs]


def rouge(prediction: str, references: Sequence[str]) -> float:
    """The best precision and the best recall count, even if they are of different references."""
    words = prediction.split()
    places: dict[str, int] = {}
    for place, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << place
    precision = recall = 0.0
    for truth in map(str.split, references):
        # The longest common subsequence, with one bit for each word of the prediction (Hyyrö 2004).
        row = every = (1 << len(words)) - 1
        for matches in filter(None, map(places.get, truth)):
            matches &= row
            row = (row + matches) | (row - matches)
        if common := len(words) - (row & every).bit_count():
            precision, recall = max(precision, common / len(words)), max(recall, common / len(truth))
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision) if recall else 0.0
