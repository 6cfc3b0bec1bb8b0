from .base import Extractors
from .loading import make_example
from .presets import build_extractors
from .store import Features, load_features

__all__ = ["Extractors", "Features", "build_extractors", "load_features", "make_example"]
