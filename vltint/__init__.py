"""VLTinT video paragraph captioning.

The public API is `__all__` here and in `vltint.decoders`. Every name that starts with an underscore is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from vltint._errors import InputError, JobError

if TYPE_CHECKING:
    from vltint._captioning.captioner import Captioner
    from vltint._evaluation.scoring import compare, score
    from vltint._records import Event

__all__ = ["Captioner", "Event", "InputError", "JobError", "compare", "score"]

# Imported on first use, so that scoring and planning never pay for torch.
_HOMES = {
    "Captioner": "_captioning.captioner",
    "Event": "_records",
    "compare": "_evaluation.scoring",
    "score": "_evaluation.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'vltint' has no attribute '{name}'")
    return getattr(importlib.import_module(f"vltint.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
