"""Version 0.1's `sample` study trained for longer. A workspace that holds such trainings keeps them."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vltint._layout import PLANNING, RUN, STATE, ResultPaths

logger = logging.getLogger(__name__)

_STUDY = "sample"
_EARLIER = {"epochs": 22, "patience": 22, "batch_size": 8, "learning_rate": 0.003, "clip_norm": 1.0}
_TELLING = ("patience", "clip_norm")  # users often vary the others


def earlier_sample(workspace: Path, study: str, own: Any, shipped: dict[str, Any]) -> dict[str, Any]:
    """What stands in for the study's `shipped` training settings. `own` are those of params.yaml."""
    own = own if isinstance(own, dict) else {}
    unset = [key for key in _EARLIER if key not in own]
    if study != _STUDY or not unset:
        return {}
    telling = [key for key in _TELLING if key in unset] or unset
    if not any(
        any(stored[key] == _EARLIER[key] for key in telling) and all(stored[key] != shipped[key] for key in telling)
        for stored in _stored_trainings(workspace)
    ):
        return {}
    logger.warning(
        "The sample's models here have its earlier, slower settings, and are kept. To train them anew, set %s under "
        "'training'. To keep them, set %s.",
        *(", ".join(f"{key}: {settings[key]}" for key in unset) for settings in (shipped, _EARLIER)),
    )
    return {"training": _EARLIER}


def _stored_trainings(workspace: Path) -> Iterator[dict[str, Any]]:
    records = list((workspace / ResultPaths(_STUDY).models).glob(f"*/*/seed*/{RUN}"))
    for path in records:
        with suppress(ValueError, KeyError):  # whichever job reads a damaged record reports it
            yield json.loads(path.read_bytes())["settings"]["training"]
    state = workspace / STATE / _STUDY
    if not records and any(state.glob("unfinished/**/*.pt")):
        # A checkpoint holds no settings, but each run left a copy of them for its jobs.
        for path in (*state.glob("settings/*.json"), *(workspace / PLANNING).glob("settings.*.json")):
            study = json.loads(path.read_bytes())
            yield from (variant["training"] for variant in study["variants"].values() if study["name"] == _STUDY)
