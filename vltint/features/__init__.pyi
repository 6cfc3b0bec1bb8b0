from .base import Extractors
from .loading import make_example
from .presets import build_extractors
from .snippets import Snippet
from .store import Features, load_features

__all__ = ["Extractors", "Features", "Snippet", "build_extractors", "load_features", "make_example"]
