from .decoding import DecodingSettings
from .features import ExtractorSettings
from .model import ModelSettings
from .training import LossSettings, TrainingSettings

__all__ = ["DecodingSettings", "ExtractorSettings", "LossSettings", "ModelSettings", "TrainingSettings"]
