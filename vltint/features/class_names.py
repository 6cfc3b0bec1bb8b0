"""The extractors' classes by name, so that only those in use are imported, and count as a job's code."""

from vltint.config.features import PIXELS, ExtractorSettings

PRETRAINED_CLASS = "vltint.features.pretrained:PretrainedExtractors"
PIXELS_CLASS = "vltint.features.pixels:PixelsExtractors"
IMPORTER_CLASS = "vltint.features.imported:Importer"


def extractors_class_name(settings: ExtractorSettings) -> str:
    """The `module:Class` of a preset, or of the user's extractors."""
    return PRETRAINED_CLASS if settings.networks else PIXELS_CLASS if settings.name == PIXELS else settings.name
