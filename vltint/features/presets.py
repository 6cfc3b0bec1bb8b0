"""From the extractors' settings to the extractors."""

from vltint._base.plugins import load_subclass
from vltint.config.features import PIXELS, ExtractorSettings
from vltint.features.base import Extractors

# By name, so that only those in use are imported, and count as a job's code.
PRETRAINED_CLASS = "vltint.features.pretrained:PretrainedExtractors"
PIXELS_CLASS = "vltint.features.pixels:PixelsExtractors"
IMPORTER_CLASS = "vltint.features.imported:Importer"


def extractors_class_name(settings: ExtractorSettings) -> str:
    """The `module:Class` of a preset, or of the user's extractors."""
    return PRETRAINED_CLASS if settings.networks else PIXELS_CLASS if settings.name == PIXELS else settings.name


def build_extractors(settings: ExtractorSettings) -> Extractors:
    """Returns the set that `settings` names. Its networks load on first use, and raise InputError if they cannot."""
    name, what = extractors_class_name(settings), f"extractors.name: '{settings.name}'"
    found = load_subclass(name, Extractors, what, "vltint.features.Extractors", 1, settings.options)
    return found(settings, **settings.options)
