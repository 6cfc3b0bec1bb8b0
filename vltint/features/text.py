"""The vocabulary and the text vectors, from training captions alone."""

import logging
from collections.abc import Collection, Sequence

import numpy as np

from vltint._base.errors import InputError
from vltint._base.layout import DataPaths
from vltint.data.events import Video
from vltint.data.vocabulary import SPECIAL_TOKENS, Vocabulary, frequent_words, tokenize
from vltint.features.base import Extractors
from vltint.features.text_store import Lexicon, TextStore, write_sentence_vectors

logger = logging.getLogger(__name__)

_WORD_MINIMUM, _SCENE_WORD_MINIMUM = 2, 6
_FEW_CANDIDATES = 100


def build_text(
    paths: DataPaths,
    videos: Sequence[Video],
    extractors: Extractors,
    labels: Collection[str],
    scene_videos: Sequence[Video] | None = None,
) -> None:
    """Scene words are picked from the captions of `scene_videos`, if given, and else from those of `videos`."""
    tokenized = {video.id: [tuple(tokenize(event.sentence)) for event in video.events] for video in videos}
    every_sentence = [sentence for sentences in tokenized.values() for sentence in sentences]
    words = frequent_words(every_sentence, _WORD_MINIMUM)
    if not words:
        raise InputError(f"No word stands twice in the training captions of {paths.dataset}. Add more of them.")
    candidates = _candidates(paths, scene_videos or videos) if extractors.embeds_frames else []
    vocabulary = Vocabulary(tuple(words), tuple(sorted({*labels, *candidates} - {*words, *SPECIAL_TOKENS})))
    word_vectors = extractors.embed_text(vocabulary.tokens[len(SPECIAL_TOKENS) :])

    scene_ids = np.array([vocabulary.ids[word] for word in candidates], np.int64)
    scene_vectors = extractors._scene_vectors(candidates, word_vectors[scene_ids - len(SPECIAL_TOKENS)])
    lexicon = Lexicon(vocabulary, scene_ids, scene_vectors)

    # Sorted by length, so that the text encoder pads little.
    distinct = sorted(set(every_sentence), key=lambda sentence: (len(sentence), sentence))
    numbers = {sentence: number for number, sentence in enumerate(distinct)}
    captions = {name: [numbers[sentence] for sentence in sentences] for name, sentences in tokenized.items()}
    write_sentence_vectors(paths.sentence_vectors, extractors.embed_text([" ".join(s) for s in distinct]))
    TextStore.write(paths.text, lexicon, captions, [vocabulary.encode(s) for s in distinct], word_vectors)


def _candidates(paths: DataPaths, videos: Sequence[Video]) -> list[str]:
    words = frequent_words((tokenize(e.sentence) for video in videos for e in video.events), _SCENE_WORD_MINIMUM)
    if len(words) < _FEW_CANDIDATES:
        logger.warning(
            "%s: only %d words stand %d times in the captions, and scene words are picked from those. "
            "For more, set datasets.%s.scene_word_captions to a larger annotation file.",
            *(paths.dataset, len(words), _SCENE_WORD_MINIMUM, paths.dataset),
        )
    return words
