"""What decides a video's features, as stored with them, and what decides the text vectors."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint.config.features import ExtractorSettings, ImportedFeatures
from vltint.config.names import SPEECH
from vltint.config.networks import ROLES, NetworkSettings

FileHash = Callable[[Path], str | None]

_ALWAYS_STATED = {"name", "snippets", "person_score", "max_agents"}


def identity(settings: ExtractorSettings, hash_of: FileHash = fingerprints.of_file) -> dict[str, Any]:
    """Local weights count by content, not by path. The text and speech networks are no part of it.

    Other settings are left out at their defaults, so that a new one changes no stored identity.
    """
    stated = settings.model_dump(mode="json", include=_ALWAYS_STATED)
    stated |= settings.model_dump(mode="json", exclude={*ROLES, SPEECH}, exclude_defaults=True)
    networks = {role: _network(role, n, hash_of) for role, n in settings.changed_networks.items() if role != "text"}
    weights = {role: _weights(role, name, hash_of) for role, name in settings.weights.items() if role != "text"}
    return stated | networks | {"weights": weights}


def identities_in_models(settings: ExtractorSettings) -> list[dict[str, Any]]:
    """The two ways in which a saved model may name these extractors."""
    return [identity(settings, hash_of) for hash_of in (fingerprints.of_file, fingerprints.of_samples)]


def text_identity(settings: ExtractorSettings, hash_of: FileHash = fingerprints.of_file) -> dict[str, Any]:
    """The labeller counts too, since its labels are in the vocabulary."""
    roles, weights = ("labeller", "words", "text"), settings.weights
    return {
        "extractors": settings.name,
        "clip": _weights("clip", weights["clip"], hash_of) if "clip" in weights else None,
        **{role: _network(role, each, hash_of) for role, each in settings.changed_networks.items() if role in roles},
        **{f"weights.{role}": _weights(role, name, hash_of) for role, name in weights.items() if role in roles[1:]},
        **settings.model_dump(mode="json", include={"options", "revisions", "cpu_bf16"}, exclude_defaults=True),
    }


def speech_identity(settings: ExtractorSettings, hash_of: FileHash) -> dict[str, Any]:
    revision = settings.revisions.get(settings.transcriber.name)
    return _network(SPEECH, settings.transcriber, hash_of) | ({"revision": revision} if revision else {})


def local_files(settings: ExtractorSettings) -> list[Path]:
    folders = dict.fromkeys(network.folder for network in (*settings.networks.values(), settings.transcriber))
    weights = [Path(name).expanduser() for name in settings.weights.values()]
    return weights + [file for folder in folders if folder for file in model_files(folder)]


def _weights(role: str, name: str, hash_of: FileHash) -> str | None:
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"The {role} weights are not at {path}. Put them there, or change extractors.weights.{role}.")
    return hash_of(path)


def _network(role: str, network: NetworkSettings, hash_of: FileHash) -> dict[str, Any]:
    described = network.model_dump(mode="json", exclude_defaults=True)
    if network.folder is None:
        return described
    content = folder_hash(network.folder, f"extractors.{role}", hash_of)
    return described | {"model": f"{network.library}:folder {content}"}


def folder_hash(folder: Path, setting: str, hash_of: FileHash = fingerprints.of_file) -> str:
    if not folder.is_dir():
        raise InputError(f"There is no model's folder at {folder}. Put it there, or change {setting}.")
    return fingerprints.of_value({path.name: hash_of(path) for path in model_files(folder)})


def model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.is_file() and path.suffix != ".md")


def _import_identity(features: ImportedFeatures, max_agents: int) -> dict[str, Any]:
    timing = features.durations and Path(features.durations).expanduser()
    if timing and not timing.is_file():
        raise InputError(f"There is no file of durations at {timing}. Put it there, or change features.durations.")
    return {
        "name": f"imported from {features.kind}",
        "width": features.width,
        "max_agents": max_agents,
        "step_rule": features.step_rule,
        "durations": timing and fingerprints.sha256(timing),
    }


def feature_identity(
    settings: ExtractorSettings, imported: ImportedFeatures | None, hash_of: FileHash
) -> dict[str, Any]:
    return identity(settings, hash_of) if imported is None else _import_identity(imported, settings.max_agents)
