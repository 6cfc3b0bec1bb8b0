from .features import ExtractorSettings
from .model import ModelSettings
from .training import LossSettings, TrainingSettings

__all__ = ["ExtractorSettings", "LossSettings", "ModelSettings", "TrainingSettings"]
