from .annotations import Annotations, read_annotations
from .batch import Batch, Example, collate
from .events import Event, Video
from .predictions import read_predictions
from .vocabulary import Vocabulary, tokenize

__all__ = [
    "Annotations",
    "Batch",
    "Event",
    "Example",
    "Video",
    "Vocabulary",
    "collate",
    "read_annotations",
    "read_predictions",
    "tokenize",
]
