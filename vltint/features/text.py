"""The vocabulary and the text vectors, from training captions alone."""

from collections.abc import Collection, Sequence

import numpy as np

from vltint._errors import InputError
from vltint._layout import DataPaths
from vltint.data.events import Video
from vltint.data.vocabulary import SPECIAL_TOKENS, Vocabulary, frequent_words, tokenize
from vltint.features.base import Extractors
from vltint.features.text_store import Lexicon, TextStore, write_sentence_vectors

_WORD_MINIMUM, _SCENE_WORD_MINIMUM = 2, 6


def build_text(paths: DataPaths, videos: Sequence[Video], extractors: Extractors, labels: Collection[str]) -> None:
    tokenized = {video.id: [tuple(tokenize(event.sentence)) for event in video.events] for video in videos}
    every_sentence = [sentence for sentences in tokenized.values() for sentence in sentences]
    words = frequent_words(every_sentence, _WORD_MINIMUM)
    if not words:
        raise InputError(f"No word stands twice in the training captions of {paths.dataset}. Add more of them.")
    vocabulary = Vocabulary(tuple(words), tuple(sorted(set(labels) - set(words) - set(SPECIAL_TOKENS))))
    word_vectors = extractors.embed_text(vocabulary.tokens[len(SPECIAL_TOKENS) :])

    candidates = frequent_words(every_sentence, _SCENE_WORD_MINIMUM) if extractors.embeds_frames else []
    scene_ids = np.array(vocabulary.encode(candidates), np.int64)
    lexicon = Lexicon(vocabulary, scene_ids, word_vectors[scene_ids - len(SPECIAL_TOKENS)])

    # Sorted by length, so that the text encoder pads little.
    distinct = sorted(set(every_sentence), key=lambda sentence: (len(sentence), sentence))
    numbers = {sentence: number for number, sentence in enumerate(distinct)}
    captions = {name: [numbers[sentence] for sentence in sentences] for name, sentences in tokenized.items()}
    write_sentence_vectors(paths.sentence_vectors, extractors.embed_text([" ".join(s) for s in distinct]))
    TextStore.write(paths.text, lexicon, captions, [vocabulary.encode(s) for s in distinct], word_vectors)
