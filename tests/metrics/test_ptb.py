import json

from oracles import stanford_words

from vltint.metrics.ptb import ptb_words

WRITTEN = [
    "He doesn't know, but they're sure it's the dogs' ball; I cannot say.",
    'The sign says "Mr. Fox\'s 2-in-1 shop" (it costs $3.50, or 20%)...',
    "Add 1/2 cup of water/stock -- then wait 10:30 minutes!?",
    "A U.S. team wins at 5 o'clock.Then they're gonna leave, etc. and more",
    "“Café” crème, ½ a lime… and a [well-known] T-shirt & www.example.com",
    "abc123!@#",
    "Повар режет лук.",
]


def test_written_sentences_get_stanfords_words(java):
    assert [" ".join(ptb_words(text)) for text in WRITTEN] == stanford_words(WRITTEN)


def test_real_sentences_nearly_all_get_stanfords_words(java, shared):
    videos = json.loads((shared / "data/activitynet/annotations/train.json").read_text()).values()
    texts = [" ".join(sentence.split()) for video in videos for sentence in video["sentences"]]
    different = [t for t, words in zip(texts, stanford_words(texts), strict=True) if " ".join(ptb_words(t)) != words]
    assert len(different) < len(texts) / 5000, different
