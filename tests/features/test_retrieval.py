from functools import partial

import numpy as np

from vltint.data.events import Event, Video
from vltint.features.retrieval import nearest_sentences
from vltint.features.store import Features, Origin, feature_path, write_features
from vltint.features.streams.alignment import stored_features


def test_each_event_gets_the_sentence_of_the_nearest_training_event_by_angle(tmp_path):
    vectors = {"a": [[90, 0, 0], [0, 1, 0]], "b": [[0, 0, 1], [1, 1, 0]], "new": [[1, 3, 0], [0, 1, 5], [2, 2, 0]]}
    for name, rows in vectors.items():
        features = Features(len(rows), {"environment": np.array(rows, np.float16)})
        write_features(feature_path(tmp_path, name), features, Origin({}, "", ""))
    training = [Video(name, 2, (Event(0, 1, f"{name} first"), Event(1, 2, f"{name} second"))) for name in "ab"]
    new = Video("new", 3, (Event(0, 1), Event(1.1, 1.2), Event(2, 3)))
    assert nearest_sentences([new], training, partial(stored_features, tmp_path, streams={})) == {
        "new": ["a second", "b first", "b second"]
    }
