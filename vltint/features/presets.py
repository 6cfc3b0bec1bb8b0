"""From the extractors' settings to the extractors."""

from vltint._base.plugins import load_subclass
from vltint.config.features import ExtractorSettings
from vltint.features.base import Extractors
from vltint.features.class_names import extractors_class_name


def build_extractors(settings: ExtractorSettings) -> Extractors:
    """Returns the set that `settings` names. Its networks load on first use, and raise InputError if they cannot."""
    name, what = extractors_class_name(settings), f"extractors.name: '{settings.name}'"
    found = load_subclass(name, Extractors, what, "vltint.features.Extractors", 1, settings.options)
    return found(settings, **settings.options)
