"""The videos that both sides of the benchmark work on: real event times and sentence lengths, random features."""

from pathlib import Path

import numpy as np

from vltint.data.annotations import read_annotations
from vltint.data.batch import Example
from vltint.data.events import Video, snippets_of
from vltint.data.vocabulary import SPECIAL_TOKENS, frequent_words, tokenize

SNIPPETS, FEATURE_WIDTH, TEXT_WIDTH, SCENE_WORDS, MEAN_AGENTS = 100, 2048, 512, 35, 3
BATCH_SIZE, MAX_EVENTS, MAX_WORDS = 4, 6, 20
TRAINING_STEPS = 50 * 2503  # the paper's on ActivityNet, which set the learning rate of the first few


class Workload:
    def __init__(self, annotations: Path) -> None:
        self.videos = list(read_annotations(annotations).videos.values())
        sentences = [tokenize(event.sentence) for video in self.videos for event in video.events]
        self.vocabulary_size = len(SPECIAL_TOKENS) + max(len(frequent_words(sentences, 2)), SCENE_WORDS)
        self.scene_word_choices = max(len(frequent_words(sentences, 6)), SCENE_WORDS)

    def batch(self, number: int) -> list[Example]:
        """Batch 0 is the file's first videos; any other number seeds a random choice."""
        random = np.random.default_rng(number)
        chosen = random.choice(len(self.videos), BATCH_SIZE, replace=False) if number else range(BATCH_SIZE)
        return [self.example(self.videos[index], random) for index in chosen]

    def example(self, video: Video, random: np.random.Generator, max_events: int = MAX_EVENTS) -> Example:
        events = video.events[:max_events]
        duration = video.duration or max(event.end for event in events)
        counts = random.poisson(MEAN_AGENTS, SNIPPETS)
        first_word = len(SPECIAL_TOKENS)
        scene_words = [random.choice(self.scene_word_choices, SCENE_WORDS, replace=False) for _ in range(SNIPPETS)]
        lengths = [min(len(tokenize(event.sentence)), MAX_WORDS) for event in events]
        return Example(
            spans=[snippets_of(event, duration, SNIPPETS, SNIPPETS - 2) for event in events],
            environment=random.random((SNIPPETS, FEATURE_WIDTH), dtype=np.float32),
            agents=random.random((counts.sum(), FEATURE_WIDTH), dtype=np.float32),
            agent_counts=counts,
            scene_words=first_word + np.stack(scene_words),
            words=[random.integers(first_word, self.vocabulary_size, length).tolist() for length in lengths],
            sentence_ids=random.integers(2**62, size=len(events)).tolist(),
            sentence_vectors=random.standard_normal((len(events), TEXT_WIDTH), dtype=np.float32),
        )
