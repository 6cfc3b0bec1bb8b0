"""Tries the extractors on a grey picture and a sentence, before any job runs."""

import av
import numpy as np

from vltint._workflow.job import Task
from vltint.features.presets import build_extractors
from vltint.features.snippets import joined


def run(task: Task, steps: str) -> None:
    study, extractors = task.study, build_extractors(task.study.extractors)
    reads_videos = study.parts and not all(dataset.is_imported for dataset in study.datasets.values())
    if "extract" in steps.split(",") and reads_videos:
        frames = [av.VideoFrame.from_ndarray(np.full((64, 64, 3), 128, np.uint8))] * extractors.frames_per_snippet
        seen = extractors.look_at_many([extractors.prepare(frames, study.parts)], study.parts)
        joined(seen, 1.0, study.parts, study.extractors)
    if "embed_text" in steps.split(","):
        words = ["a", "grey picture"]
        vectors = extractors.embed_text(words)
        if extractors.embeds_frames:
            extractors._scene_vectors(words, vectors)
        if reads_videos:
            extractors.labels()
