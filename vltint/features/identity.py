"""What decides a video's features, as stored with them."""

from pathlib import Path
from typing import Any

from vltint import _fingerprints
from vltint._errors import InputError
from vltint.config.features import ExtractorSettings, ImportedFeatures


def identity(settings: ExtractorSettings) -> dict[str, Any]:
    """Local weights count by content, not by path."""
    weights = {}
    for role, name in settings.weights.items():
        path = Path(name).expanduser()
        if not path.is_file():
            raise InputError(f"The {role} weights are not at {path}. Put them there, or change extractors.weights.")
        weights[role] = _fingerprints.of_bulk_file(path)
    return settings.model_dump(mode="json") | {"weights": weights}


def _import_identity(features: ImportedFeatures, max_agents: int) -> dict[str, Any]:
    timing = features.durations and Path(features.durations).expanduser()
    if timing and not timing.is_file():
        raise InputError(f"There is no file of durations at {timing}. Put it there, or change features.durations.")
    return {
        "name": f"imported from {features.kind}",
        "width": features.width,
        "max_agents": max_agents,
        "step_rule": features.step_rule,
        "durations": timing and _fingerprints.sha256(timing),
    }


def feature_identity(settings: ExtractorSettings, imported: ImportedFeatures | None) -> dict[str, Any]:
    return identity(settings) if imported is None else _import_identity(imported, settings.max_agents)
