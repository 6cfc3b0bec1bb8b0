"""The extractor sets by name."""

import importlib

from vltint.config.features import ExtractorSettings
from vltint.features.base import Extractors


def extractors_module(settings: ExtractorSettings) -> str:
    return f"vltint.features.{settings.name}"


def build_extractors(settings: ExtractorSettings) -> Extractors:
    """The set that `settings` names. Its networks load on first use, and raise InputError if they cannot."""
    module = importlib.import_module(extractors_module(settings))  # only now, because most need torch
    return getattr(module, f"{settings.name.title()}Extractors")(settings)
