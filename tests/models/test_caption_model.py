"""A model of the user's, and what every model is given."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import VOCABULARY, WIDTH, random_examples, tiny_model

from vltint import InputError
from vltint.config import DecodingSettings, LossSettings, ModelSettings, TrainingSettings
from vltint.data import Event, Vocabulary, collate
from vltint.features import Features, make_example
from vltint.features.text_store import Lexicon
from vltint.losses import Objective
from vltint.models import SavedModel, Sizes, load_model
from vltint.models.captioning import caption_batch
from vltint.models.saved import model_class, save_model
from vltint.training import Trainer, trainer

PARTS = """
import json

import torch
from torch import nn

from vltint.models import CaptionModel, TinTDecoder


class Half(TinTDecoder):
    def __init__(self, settings):
        super().__init__(settings)
        for parameter in self.parameters():
            nn.init.constant_(parameter, 0.5)


class Picker(CaptionModel):
    def __init__(self, settings, sizes, sentences):
        super().__init__(settings, sizes)
        self.known, self.dropout = sentences, nn.Dropout(0.2)
        self.frozen = nn.Parameter(torch.full((3,), 0.1, dtype=torch.bfloat16), requires_grad=False)
        self.pick = nn.Linear(sizes.widths["environment"], len(sentences))

    @classmethod
    def build(cls, settings, sizes, sentences):
        return cls(settings, sizes, sorted(set(sentences)))

    def save(self, folder):
        (folder / "known.json").write_text(json.dumps(self.known))

    @classmethod
    def load(cls, settings, sizes, folder):
        return cls(settings, sizes, json.loads((folder / "known.json").read_text()))

    def logits(self, batch):
        return self.pick(self.dropout(batch.vectors("environment")[0].sum(1)))

    def loss(self, batch, settings):
        targets = torch.tensor(list(map(self.known.index, batch.sentences)))
        return nn.functional.cross_entropy(self.logits(batch), targets)

    def generate(self, batch, decoding):
        return [self.known[index] for index in self.logits(batch).argmax(1)]
"""
EXAMPLES = [
    replace(example, sentences=[f"Video {video}, event {turn}." for turn in range(len(example.spans))])
    for video, example in enumerate(random_examples())
]
LEXICON = Lexicon(Vocabulary(("a", "b")), np.zeros(0, np.int64), np.zeros((0, 8), np.float32))


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    (tmp_path / "users_parts.py").write_text(PARTS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "users_parts", raising=False)


def picker():
    torch.manual_seed(0)
    settings = ModelSettings(architecture="users_parts:Picker", streams=["environment"])
    return model_class(settings).build(settings, Sizes(WIDTH, 0, 8, 9, 9), [s for e in EXAMPLES for s in e.sentences])


def train(model, validate=lambda model: 0, **options):
    settings = TrainingSettings(epochs=40, patience=40, batch_size=2, learning_rate=0.1)
    return Trainer(Objective(model, LossSettings(), 8), settings, EXAMPLES, validate=validate, **options).run()


def test_a_decoder_keeps_the_weights_that_its_constructor_gave_it():
    decoder = tiny_model(spread=0, decoder="users_parts:Half").decoder
    assert all((parameter == 0.5).all() for parameter in decoder.parameters()) and list(decoder.parameters())


def test_it_learns_text_and_comes_back_with_its_own_files(tmp_path):
    model = picker()
    model.load_state_dict(train(model).best_weights)
    save_model(tmp_path / "m", SavedModel(model, LEXICON, None, {}, {}))
    with pytest.raises(InputError, match="needs the module 'users_parts'"):
        load_model(tmp_path / "m")
    loaded = load_model(tmp_path / "m", trust_code=True).model
    assert caption_batch(loaded, collate(EXAMPLES), DecodingSettings()) == [example.sentences for example in EXAMPLES]
    assert torch.equal(loaded.frozen, picker().frozen)
    (tmp_path / "m/files/known.json").write_text(json.dumps(loaded.known[::-1]))
    with pytest.raises(InputError, match=r"known\.json is damaged"):
        load_model(tmp_path / "m", trust_code=True)


def test_it_resumes_exactly(tmp_path):
    def stop(history):
        if len(history) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(picker(), checkpoint=tmp_path / "c.pt", report=stop)
    assert train(picker(), checkpoint=tmp_path / "c.pt").history == train(picker()).history


def test_it_resumes_exactly_within_an_epoch(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(trainer, "_STEPS_BETWEEN_LOOKS", 1)
    scores = iter([0, 0])
    with pytest.raises(StopIteration):  # at the end of the third epoch, of two steps
        train(picker(), lambda model: next(scores), checkpoint=tmp_path / "c.pt")
    assert torch.load(tmp_path / "c.pt")["optimiser"]["steps"] == 5
    assert train(picker(), checkpoint=tmp_path / "c.pt").history == train(picker()).history


def test_a_metric_that_should_be_low_picks_the_epoch():
    scores = iter([5, 2, *range(3, 50)])
    progress = train(
        picker(), lambda model: {"val_CIDEr": 0, "val_R4": next(scores)}, best_by="val_R4", higher_is_better=False
    )
    assert progress.best_epoch == 2


def test_decoding_that_a_model_does_not_follow_is_refused():
    with pytest.raises(InputError, match="Picker does not list 'beam'"):
        caption_batch(picker(), collate(EXAMPLES), DecodingSettings(beam=2))


def test_words_come_as_text_for_each_event():
    speech = [["chop", "the"], ["the", "onion"], [], ["fry"]]
    features = Features(4, {"environment": np.ones((4, WIDTH))}, {"speech": speech})
    settings = ModelSettings(streams=["environment", "speech"])
    videos = [
        make_example(features, events, settings, LEXICON, True)
        for events in ([Event(3, 4)], [Event(0, 1), Event(2.5, 3)])
    ]
    batch = collate(videos)
    assert batch.by_video(batch.texts["speech"]) == [["fry"], ["chop the onion", "fry"]]
    assert batch.vectors("environment")[1].sum(1).tolist() == [2, 2, 2]


def test_vltint_reads_and_writes_text_with_its_vocabulary():
    model, examples = tiny_model(), random_examples()
    with pytest.raises(InputError, match="no vocabulary"):
        model.generate(collate(examples), DecodingSettings())
    model.vocabulary = Vocabulary(tuple(f"w{index}" for index in range(7, VOCABULARY)))
    as_text = [
        replace(e, words=None, sentences=[model.vocabulary.decode(ids).upper() for ids in e.words]) for e in examples
    ]
    assert torch.equal(model.loss(collate(as_text), LossSettings()), model.loss(collate(examples), LossSettings()))
    assert all(
        sentence.startswith("w") for sentence in model.generate(collate(examples), DecodingSettings()) if sentence
    )
