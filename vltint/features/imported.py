"""Features that other projects extracted: VLTinT's JSON, MART's pairs of arrays, or one array per video."""

import csv
import math
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vltint._base.errors import InputError
from vltint._base.userfiles import read_json, read_text
from vltint.config.base import Part
from vltint.config.features import ImportedFeatures
from vltint.data import fields
from vltint.features.store import Features
from vltint.features.streams.reading import as_track, content_of

_MART_WIDTHS = {"_resnet.npy": 2048, "_bn.npy": 1024}
_VLTINT_WIDTH = 2048
USUAL_STEP = 0.5  # seconds a row, as MART's loader takes for a video that its durations lack


class Importer:
    def __init__(self, settings: ImportedFeatures, max_agents: int) -> None:
        self.settings, self.max_agents = settings, max_agents
        self._timing = _read_timing(Path(settings.durations).expanduser()) if settings.durations else {}

    def read(self, video: str, files: Mapping[str, Path], duration: float | None, parts: Collection[Part]) -> Features:
        if duration is None:
            raise InputError(f"The video {video} has no 'duration' in its annotations. Add it, in a table as a column.")
        if self.settings.kind == "vltint":
            return self._vltint(files, duration, parts)
        if self.settings.kind == "generic":
            return Features(duration, {"environment": _array(files["environment"], self.settings.width)})
        appearance, motion = (_array(files[ending], width) for ending, width in _MART_WIDTHS.items())
        if len(appearance) != len(motion):
            raise InputError(f"{files['_bn.npy']} has shape {motion.shape}; expected ({len(appearance)}, 1024).")
        if self.settings.durations:
            duration = len(appearance) * self._step(video)
        return Features(duration, {"environment": np.concatenate([appearance, motion], axis=1)})

    def _vltint(self, files: Mapping[str, Path], duration: float, parts: Collection[Part]) -> Features:
        width = self.settings.width or _VLTINT_WIDTH
        rows = _vectors(files["environment"], _entries(files["environment"]), width)
        arrays, labels = {"environment": rows}, {}
        if "agents" in parts:
            sets = [agents[: self.max_agents] for agents in _entries(files["agents"])]
            _check_count(files["agents"], len(sets), len(rows))
            members = [agent for agents in sets for agent in agents]
            arrays["agents"] = (
                _vectors(files["agents"], members, width) if members else np.zeros((0, width), np.float16)
            )
            arrays["agent_counts"] = np.array([len(agents) for agents in sets], np.int32)
        if "words" in parts:
            words = read_json(files["words"])
            if not _lists_of(words, list) or not all(_lists_of(snippet, str) for snippet in words) or not words:
                raise InputError(f"{files['words']} must hold a list of words for each snippet.")
            # The authors' word lists can be sampled at another rate than their snippets.
            labels["words"] = [words[int((index + 0.5) * len(words) / len(rows))] for index in range(len(rows))]
        return Features(duration, arrays, labels)

    def lacks_timing(self, video: str) -> bool:
        return bool(self.settings.durations) and not fields.match_ids([video], self._timing)

    def _step(self, video: str) -> float:
        """Seconds per row: densecap sampled every k-th frame, with k near half a second."""
        name = fields.match_ids([video], self._timing).get(video)
        if name is None:
            return USUAL_STEP
        duration, frames = self._timing[name]
        if self.settings.step_rule == "activitynet":
            stride = math.floor(0.5 * frames / max(math.floor(duration), 1))
        else:
            stride = math.ceil(0.5 * frames / duration)
        return duration * max(stride, 1) / frames


def _read_timing(path: Path) -> dict[str, tuple[float, float]]:
    timing = {}
    for line, cells in enumerate(csv.reader(read_text(path).splitlines()), start=1):
        if not cells:
            continue
        where = f"{path}, line {line}"
        values = [fields.seconds(cell, where) for cell in cells[1:]]
        if len(values) != 2 or min(values) <= 0:
            raise InputError(f"{where}: expected an id, a duration and a number of frames, with commas between.")
        timing[cells[0].strip()] = (values[0], values[1])
    return timing


def _lists_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _entries(path: Path) -> list[list]:
    content = read_json(path)
    entries = content.get("video_features") if isinstance(content, dict) else None
    features = [entry.get("features") for entry in entries or ()] if _lists_of(entries, dict) else None
    if not features or not _lists_of(features, list):
        raise InputError(f'{path} must hold {{"video_features": [{{"features": [...]}}]}}, one entry per snippet.')
    return features


def _check_count(path: Path, found: int, expected: int) -> None:
    if found != expected:
        raise InputError(f"{path} has {found} snippets; expected {expected}, as in the environment's file.")


def _array(path: Path, width: int | None) -> np.ndarray:
    return _vectors(path, content_of(path), width)


def _vectors(path: Path, rows: Any, width: int | None) -> np.ndarray:
    """Checked as any stream is, which also drops the one more list that ActivityNet's files wrap each vector in."""
    return as_track(rows, str(path), "environment", "vector", width, None).arrays["values"]
