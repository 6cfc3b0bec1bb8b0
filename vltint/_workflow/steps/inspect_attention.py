"""Records which agents and scene words the model kept, at the moments that the report shows."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from vltint._base.cuda import default_device
from vltint._base.files import read_record, write_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._workflow.job import Task
from vltint._workflow.locations import stream_folders
from vltint.data.batch import ABSENT, collate
from vltint.features.loading import make_example
from vltint.features.store import Features
from vltint.features.streams.alignment import stored_features
from vltint.models.saved import SavedModel, read_model


def run(task: Task, dataset: str) -> None:
    study, device = task.study, default_device()
    data, results = DataPaths(study.name, dataset), ResultPaths(study.name)
    saved = read_model(results.model(dataset, study.lead, study.seeds[0]), device)
    videos, streams = {}, stream_folders(study, dataset, saved.model.settings.parts)
    for video in read_record(data.frames, "data")["videos"] if study.parts else []:
        features = stored_features(data.features, video["id"], streams, saved.features)
        videos[video["id"]] = [_seen(saved, features, moment["snippet"], device) for moment in video["moments"]]
    write_record(results.attention(dataset), "results", {"videos": videos})


@torch.no_grad()
def _seen(saved: SavedModel, features: Features, snippet: int, device: torch.device) -> dict[str, Any]:
    example = replace(make_example(features, [], saved.model.settings, saved.lexicon), spans=[np.array([snippet])])
    # Row 0 is the empty snippet.
    kept = {stream: mask[1].tolist() for stream, mask in saved.model.encode(collate([example]).to(device)).kept.items()}
    seen: dict[str, Any] = {"agents": [], "words": [], "detector_words": None}
    if "agents" in kept and example.agent_counts is not None and "boxes" in features.arrays:
        boxes = np.split(features.arrays["boxes"], example.agent_counts.cumsum())[snippet].tolist()
        seen["agents"] = [{"box": box, "kept": keep} for box, keep in zip(boxes, kept["agents"], strict=False)]
    if "words" in kept and example.scene_words is not None:
        tokens, words = (
            saved.lexicon.vocabulary.tokens,
            zip(example.scene_words[snippet], kept["words"], strict=True),
        )
        seen["words"] = [{"word": tokens[word], "kept": keep} for word, keep in words if word != ABSENT]
    if "detector_words" in features.labels:
        seen["detector_words"] = features.labels["detector_words"][snippet]
    return seen
