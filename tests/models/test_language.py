"""The variant pretrained-lm, on tiny networks of both kinds."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_networks import save_tiny, save_tiny_gpt, save_tiny_t5

from vltint import Event, InputError
from vltint._base.cuda import has_bf16
from vltint.config import DecodingSettings, LossSettings, ModelSettings, TrainingSettings
from vltint.data import Vocabulary, collate
from vltint.features import Features, make_example
from vltint.features.streams.alignment import aligned
from vltint.features.streams.track import Track
from vltint.features.text_store import Lexicon
from vltint.losses import Objective
from vltint.models import SavedModel, Sizes, load_model
from vltint.models.captioning import caption_batch
from vltint.models.language import model as language
from vltint.models.saved import model_class, save_model
from vltint.training import Trainer

FOODS, NUMBERS = ["onion", "rice", "egg", "fish"], [f"w{number}" for number in range(60)]
WORDS = [*FOODS, *NUMBERS, "chop", "fry", "serve", "Step", "Before", "speech", "[", "]", "1", "2"]
LEXICON = Lexicon(Vocabulary(("a", "b")), np.zeros(0, np.int64), np.zeros((0, 8), np.float32))
SAVERS = {"t5": save_tiny_t5, "gpt": save_tiny_gpt}


def built(folder, kind="t5", **options):
    options = {"name": SAVERS[kind](folder / kind, WORDS), "tokens": 32, "dropout": False} | options
    settings = ModelSettings(architecture="pretrained-lm", streams=["environment", "speech"], options=options)
    torch.manual_seed(0)
    return model_class(settings).build(settings, Sizes(4, 0, 8, 9, 9), [])


def example(model, said, seen=0, events=((0, 4), (4, 8)), sentences=None):
    features = Features(8, {"environment": np.tile(np.eye(4, dtype=np.float32)[seen], (4, 1))})
    features = aligned(features, {"speech": Track(words=[[word] for word in said])})
    made = make_example(features, [Event(*span) for span in events], model.settings, LEXICON, True)
    return replace(made, sentences=sentences)


def examples(model):
    """The food is only said, and the verb only seen."""
    return [
        example(model, [food], seen, ((0, 8), (7, 8))[: 1 + seen], [f"{verb} {food}", "serve"][: 1 + seen])
        for food in FOODS[:2]
        for seen, verb in enumerate(["chop", "fry"])
    ]


def train(model, epochs=120, checkpoint=None, report=None, **settings):
    settings = TrainingSettings(epochs=epochs, patience=epochs, learning_rate=0.004, **settings)
    objective, options = Objective(model, LossSettings(label_smoothing=0), 8), {"checkpoint": checkpoint}
    return Trainer(objective, settings, examples(model), validate=lambda model: 0, report=report, **options).run()


@pytest.mark.parametrize("kind", SAVERS)
def test_it_learns_from_text_and_vectors_and_opens_without_its_source(tmp_path, kind):
    model = built(tmp_path, kind)
    model.load_state_dict(train(model).best_weights)
    save_model(tmp_path / "m", SavedModel(model, LEXICON, None, {}, {}))
    (tmp_path / kind).rename(tmp_path / "gone")
    loaded, videos = load_model(tmp_path / "m").model, examples(model)
    assert torch.equal(loaded.loss(collate(videos), LossSettings()), model.eval().loss(collate(videos), LossSettings()))
    for decoding in (DecodingSettings(), DecodingSettings(beam=3), DecodingSettings(top_k=1, cpu_bf16=True)):
        assert caption_batch(loaded, collate(videos), decoding) == [video.sentences for video in videos]


@pytest.mark.parametrize("kind", SAVERS)
def test_a_videos_loss_does_not_depend_on_its_batch(tmp_path, kind):
    model = built(tmp_path, kind).eval()
    videos = [example(model, NUMBERS, 1, sentences=["chop onion rice", "fry"]), examples(model)[0]]
    alone = sum(model.loss(collate([video]), LossSettings()).sum() for video in videos)
    assert model.loss(collate(videos), LossSettings()).sum().item() == pytest.approx(alone.item(), rel=1e-5)


@pytest.mark.parametrize("kind", SAVERS)
def test_lora_trains_stores_and_resumes_only_the_adapters(tmp_path, kind):
    def stop(history):
        if len(history) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(built(tmp_path, kind, lora=2), 9, tmp_path / "c.pt", stop)
    progress = train(model := built(tmp_path, kind, lora=2), 9, tmp_path / "c.pt")
    assert progress.history == train(built(tmp_path, kind, lora=2), 9).history
    assert progress.history[-1]["loss"] < progress.history[0]["loss"]
    assert {"lora" in name for name in progress.best_weights if name.startswith("network.")} == {True}
    save_model(tmp_path / "m", SavedModel(model, LEXICON, None, {}, {}))
    assert not list((tmp_path / "m/files").glob("*.safetensors"))
    batch, loaded = collate(examples(model)), load_model(tmp_path / "m").model
    assert torch.equal(loaded.loss(batch, LossSettings()), model.eval().loss(batch, LossSettings()))


def test_a_prompt_has_the_paragraph_so_far_and_the_words_nearest_to_its_event(tmp_path):
    model = built(tmp_path)
    batch = collate([example(model, NUMBERS, events=[(0, 0.3), (4, 4.3), (0, 8)])])

    def prompt(event, earlier):
        ids = model._prompts.of(batch, event, 3, earlier)
        assert len(ids) == 32
        return model.tokenizer.decode(ids)

    assert "[ w0 w1 ] w2 w3" in prompt(0, []) and "Before" not in prompt(0, [])
    assert "w28 w29 [ w30 w31 ] w32 w33" in prompt(1, ["chop onion"]) and "chop onion" in prompt(1, ["chop onion"])
    assert "w29 w30" in prompt(2, ["fry"] * 20) and "w0" not in prompt(2, ["fry"] * 20)


def test_beams_that_share_their_input_write_what_transformers_own_do(tmp_path, monkeypatch):
    model, decoding = built(tmp_path).eval(), DecodingSettings(beam=4)
    ours = caption_batch(model, collate(examples(model)), decoding)
    monkeypatch.delattr(language._SharedInput, "reorder_cache")
    assert ours == caption_batch(model, collate(examples(model)), decoding)


def test_bfloat16_on_a_cpu_is_off_unless_it_is_set(tmp_path):
    if not has_bf16(torch.device("cpu")):
        pytest.skip("this CPU has no bfloat16")
    plain, rounded = (train(built(tmp_path), 2, **given).history[-1]["loss"] for given in ({}, {"cpu_bf16": True}))
    assert plain != rounded and plain == pytest.approx(rounded, rel=0.05)


def test_what_cannot_write_is_refused(tmp_path):
    with pytest.raises(InputError, match="only encodes text"):
        built(tmp_path, name=save_tiny("bert", tmp_path).partition(":")[2])
    with pytest.raises(InputError, match=r"model\.options\.name: .* could not be loaded"):
        built(tmp_path, name=str(tmp_path))
    with pytest.raises(InputError, match="reads 1024 tokens at most"):
        built(tmp_path, "gpt", tokens=1000)
