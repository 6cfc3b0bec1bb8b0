"""Records which agents and scene words the lead model kept, at the moments that the report shows."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from vltint._base.cuda import default_device
from vltint._base.files import read_record, write_record
from vltint._workflow.job import Task
from vltint._workflow.locations import feature_store
from vltint.data.batch import collate
from vltint.data.events import Event
from vltint.features.store import Features
from vltint.models.inspection import members
from vltint.models.saved import SavedModel, read_model


def inspect_attention(task: Task, dataset: str) -> None:
    saved, videos = read_model(task.input.card.parent, device := default_device()), {}
    store = feature_store(task.study, dataset, saved.model.settings.parts, saved.features)
    for video in read_record(task.input.frames, "data")["videos"] if task.study.parts else []:
        features = store.read(video["id"])
        videos[video["id"]] = [seen_at(saved, features, moment["snippet"], device) for moment in video["moments"]]
    write_record(task.output.attention, "results", {"videos": videos})


def seen_at(saved: SavedModel, features: Features, snippet: int, device: torch.device) -> dict[str, Any]:
    example = replace(saved.example(features, [Event(0, 0)]), spans=[np.array([snippet])])
    # Row 0 is the empty snippet.
    kept = {stream: rows[1] for stream, rows in members(saved, collate([example]).to(device)).items()}
    words = [{"word": word, "kept": is_kept} for word, is_kept in kept.get("words", ())]
    seen: dict[str, Any] = {"agents": [], "words": words, "detector_words": None}
    if "agents" in kept and "boxes" in features.arrays:
        boxes = np.split(features.arrays["boxes"], features.arrays["agent_counts"].cumsum())[snippet].tolist()
        seen["agents"] = [{"box": boxes[place], "kept": is_kept} for place, is_kept in kept["agents"]]
    if "detector_words" in features.labels:
        seen["detector_words"] = features.labels["detector_words"][snippet]
    return seen
