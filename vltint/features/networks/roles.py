"""From a role's settings to a network of a kind that can play it."""

import torch

from vltint._base.errors import InputError
from vltint.config.networks import Role
from vltint.features.networks.base import Kind, Network, Source

_KINDS: dict[Role, tuple[Kind, ...]] = {
    "backbone": ("picture model", "video model", "classifier", "vision-language model"),
    "detector": ("detector",),
    "labeller": ("detector",),
    "words": ("vision-language model", "classifier"),
    "text": ("vision-language model", "text model"),
}


def describe(source: Source, device: torch.device) -> Network:
    with source.failing():
        return _network_class(source.settings.library)(source, device)


def require_kind(network: Network, role: Role) -> None:
    where = f"extractors.{role}: {network.source.settings.model}"
    if network.kind not in _KINDS[role]:
        raise InputError(f"{where} is a {network.kind}, and this role needs a {' or a '.join(_KINDS[role])}.")
    if role == "detector" and "person" not in network.class_names.values():
        raise InputError(f"{where} has no class named 'person', so it can find no agents.")


def _network_class(library: str) -> type[Network]:
    """Each library takes seconds to import, so only those in use are."""
    if library == "open_clip":
        from vltint.features.networks.from_open_clip import OpenClipNetwork

        return OpenClipNetwork
    if library == "timm":
        from vltint.features.networks.from_timm import TimmNetwork

        return TimmNetwork
    if library == "torchvision":
        from vltint.features.networks.from_torchvision import TorchvisionNetwork

        return TorchvisionNetwork
    if library == "transformers":
        from vltint.features.networks.from_transformers import TransformersNetwork

        return TransformersNetwork
    from vltint.features.networks.slow_r50 import SlowR50Network

    return SlowR50Network
