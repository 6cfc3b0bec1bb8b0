"""Ours against the jar, count for count."""

import json
import random

import numpy as np
import pytest
from oracles import jar_counts, jar_words

from vltint.data import read_annotations, read_predictions
from vltint.data.annotations import references_of
from vltint.metrics.meteor import paraphrases, score, search
from vltint.metrics.meteor.normaliser import normalised
from vltint.metrics.meteor.score import meteor_counts
from vltint.metrics.protocols import prepared

WRITTEN = [
    ("a lot of people are at the united states", ["Many people visit the U.S. today."]),
    ("he cannot put it in the oven", ["He can't place it into the well-known oven", "he puts it in"]),
    ("a couple of kids speak with each other", ["Two children (a boy & a girl) talk to one another"]),
    ("the geese were running", ["a goose ran", "the goose runs"]),
    ("she added salt and is adding oil", ["she adds salts , oil"]),
    ("put its lid on", ["put it lid on"]),
    ("men are here", ["men is here"]),
    ("the men were tall", ["the men are tall"]),
    ("a cat sits", ["a cat sits"]),
    ("", ["a cat sits"]),
    ("zebra", ["quartz"]),
    ("повар режет лук 中文", ["Повар режет хлеб 中"]),
]
WORDS = "a a the the of in on and is man men person people runs running ran put place into lot many one another ."


def random_pairs(count, longest):
    draw = random.Random(longest)

    def text():
        return " ".join(draw.choices(WORDS.split(), k=draw.randint(1, longest)))

    return [(text(), [text() for _ in range(draw.randint(1, 3))]) for _ in range(count)]


def test_counts_equal_the_jars(java):
    pairs = WRITTEN + random_pairs(200, 8) + random_pairs(100, 40) + random_pairs(6, 300)
    expected = jar_counts(pairs)
    assert expected[:, 4:20].any(0).all()  # every kind of match is tried
    np.testing.assert_array_equal(meteor_counts(pairs), expected)


def test_real_paragraphs_get_the_jars_counts(java, shared):
    folder, pairs = shared / "data/predictions", []
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        references = references_of(read_annotations(folder / path) for path in expected["references"])
        for protocol in ("mart", "vltint", "coco"):
            pairs += prepared(read_predictions(folder / name), references, protocol)[::25]
    assert sum(bool(said) for said, _ in pairs) > len(pairs) / 2
    np.testing.assert_array_equal(meteor_counts(pairs), jar_counts(pairs))


def test_words_are_split_as_the_jar_splits_them(java):
    draw = random.Random(0)
    pieces = [*"aab. ,'-  1s\"`(é$\u2019\u2013“", "Mr", "No", "e.g", " ", "T", "..", "--", "n't"]
    texts = [" ".join("".join(draw.choices(pieces, k=draw.randint(1, 12))).split()) for _ in range(3000)]
    texts = [text for text in texts if text]
    assert dict(zip(texts, map(normalised, texts), strict=True)) == dict(zip(texts, jar_words(texts), strict=True))


def test_batches_and_the_slow_sort_change_nothing(monkeypatch):
    pairs = WRITTEN + random_pairs(30, 30)
    together = meteor_counts(pairs)
    monkeypatch.setattr(score, "_MOST_PAIRS", 7)
    np.testing.assert_array_equal(meteor_counts(pairs), together)
    monkeypatch.setattr(search, "_PACKED_BITS", 0)
    np.testing.assert_array_equal(meteor_counts(pairs), together)


@pytest.mark.parametrize("fault", ["damaged", "unwritable"])
def test_an_index_that_cannot_be_read_or_kept_is_made_anew(fault, tmp_path, monkeypatch, caplog):
    sound = paraphrases.paraphrases()
    monkeypatch.setattr(paraphrases, "_index", lambda table: sound._asdict())
    monkeypatch.setattr(paraphrases, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(paraphrases.logger.parent, "propagate", True)
    if fault == "damaged":
        paraphrases.paraphrases.__wrapped__()
        next((tmp_path / "cache").iterdir()).write_bytes(b"cut short")
    else:
        (tmp_path / "cache").touch()
    np.testing.assert_array_equal(paraphrases.paraphrases.__wrapped__().targets, sound.targets)
    assert ("cannot be read" if fault == "damaged" else "cannot be kept") in caplog.text
