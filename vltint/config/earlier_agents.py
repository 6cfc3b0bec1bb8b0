"""Version 0.1's `paper` study chose its agents otherwise. A workspace that holds such features keeps them."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from vltint._errors import InputError
from vltint._files import open_arrays

logger = logging.getLogger(__name__)

_EARLIER = {"max_agents": 35, "agent_order": "surest", "box_padding": [0, 0]}


def earlier_agents(data: Path, own: Any, shipped: dict[str, Any]) -> dict[str, Any]:
    """What stands in for the study's `shipped` extractor settings. `own` are those of params.yaml."""
    own = own if isinstance(own, dict) else {}
    if "agent_order" not in shipped or "agent_order" in own or not (stored := _stored_extractor(data)):
        return {}
    if str(stored.get("name")).startswith("imported"):  # which only `max_agents` acts on
        is_earlier = "max_agents" not in own and stored.get("max_agents") == _EARLIER["max_agents"]
    else:
        is_earlier = not stored.keys() & {"agent_order", "box_padding"}
    if is_earlier:
        logger.warning(
            "The features in %s hold the surest agents, unpadded, and are kept. To extract the authors' agents, set "
            "extractors.agent_order to largest. To keep these, set %s.",
            *(data, ", ".join(f"{key}: {own.get(key, value)}" for key, value in _EARLIER.items())),
        )
    return {"extractors": _EARLIER} if is_earlier else {}


def _stored_extractor(data: Path) -> dict[str, Any] | None:
    for path in data.glob("*/features/*.safetensors"):
        # Extraction reports a damaged file.
        with suppress(InputError), open_arrays(path, "features") as (_, fields):
            return fields["extractor"]
    return None
