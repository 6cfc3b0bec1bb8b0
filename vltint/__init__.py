"""VLTinT video paragraph captioning.

The public API is `__all__` here and in each subpackage or module whose name has no underscore.
"""

import importlib
from typing import TYPE_CHECKING, Any

from vltint._base.errors import InputError, JobError
from vltint._base.install import REMEDY

if TYPE_CHECKING:
    from vltint.captioner import Captioner
    from vltint.config.shipped import workflow_rules
    from vltint.data.events import Event
    from vltint.metrics.scoring import compare, score

__all__ = ["Captioner", "Event", "InputError", "JobError", "compare", "score", "workflow_rules"]

# Imported on first use, so that scoring and planning never pay for torch.
_HOMES = {
    "Captioner": "captioner",
    "workflow_rules": "config.shipped",
    "Event": "data.events",
    "compare": "metrics.scoring",
    "score": "metrics.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'vltint' has no attribute '{name}'")
    try:
        return getattr(importlib.import_module(f"vltint.{_HOMES[name]}"), name)
    except ModuleNotFoundError as error:
        error.add_note(REMEDY)
        raise


def __dir__() -> list[str]:
    return __all__
