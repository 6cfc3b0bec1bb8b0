from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import SNIPPETS, VOCABULARY, WIDTH, tiny_model

from vltint import Event
from vltint.config.names import DECODERS
from vltint.data import Vocabulary, collate
from vltint.features import Features, make_example
from vltint.features.text_store import Lexicon
from vltint.models import SavedModel
from vltint.models.inspection import inspect_events

EVENTS = [Event(0, 3, "w7 w9 w8"), Event(4, 11, "w10 unheard"), Event(9, 12, "w8 w8 w12 w7")]


@pytest.mark.parametrize("decoder", DECODERS)
def test_log_probabilities_are_those_of_training_and_attention_is_on_the_events_snippets(decoder):
    vocabulary = Vocabulary(tuple(f"w{index}" for index in range(7, VOCABULARY)), ("x", "y"))
    lexicon = Lexicon(vocabulary, np.zeros(0, int), np.zeros((0, 8)))
    model = tiny_model(decoder=decoder, streams=["environment", "words"])
    arrays = {"environment": np.random.default_rng(0).standard_normal((SNIPPETS, WIDTH), np.float32)}
    features = Features(12, arrays, {"words": [["x", "y", "w9"]] * SNIPPETS})
    seen = inspect_events(SavedModel(model, lexicon, None, {}, {}), features, EVENTS)

    words = [vocabulary.encode(event.sentence.split()) for event in EVENTS]
    batch = collate([replace(make_example(features, EVENTS, model.settings, lexicon), words=words)])
    targets = batch.text_tokens[:, 1:][batch.text_tokens[:, 1:] > 0]
    with torch.no_grad():
        expected = model(batch).logits.log_softmax(1).gather(1, targets[:, None])[:, 0]
    np.testing.assert_allclose(np.concatenate([each.log_probabilities for each in seen]), expected, atol=1e-4)
    second = seen[1]
    assert second.words == ["w10", "[UNK]", "[EOS]"] and second.times.tolist() == [t + 0.5 for t in range(4, 12)]
    assert second.attention.shape == (4 if decoder == "rnn" else 2, 2, 3, 8)
    assert (second.attention > 0).all() and (second.attention.sum(-1) < 1).all()
    assert all(0 < len(kept) < 3 and set(kept) <= {"x", "y", "w9"} for kept in second.kept["words"])
