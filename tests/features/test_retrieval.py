import numpy as np

from vltint.data.events import Event
from vltint.features.store import Features, Origin, feature_path, write_features
from vltint.features.streams.alignment import FeatureStore
from vltint.systems import Clip
from vltint.systems.retrieval import Retrieval


def test_each_event_gets_the_sentence_of_the_nearest_training_event_by_angle(tmp_path):
    vectors = {"a": [[90, 0, 0], [0, 1, 0]], "b": [[0, 0, 1], [1, 1, 0]], "new": [[1, 3, 0], [0, 1, 5], [2, 2, 0]]}
    for name, rows in vectors.items():
        features = Features(len(rows), {"environment": np.array(rows, np.float16)})
        write_features(feature_path(tmp_path, name), features, Origin({}, "", ""))
    store, retrieval = FeatureStore(tmp_path), Retrieval()
    retrieval.fit(
        [Clip(name, (Event(0, 1, f"{name} first"), Event(1, 2, f"{name} second")), None, store) for name in "ab"]
    )
    new = Clip("new", (Event(0, 1), Event(1.1, 1.2), Event(2, 3)), None, store)
    assert retrieval.caption_many([new]) == [["a second", "b first", "b second"]]
