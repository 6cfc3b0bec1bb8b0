from .base import Corpus, Metric
from .registry import METRICS
from .scoring import compare, score
from .variety import diversity, repetition

__all__ = ["METRICS", "Corpus", "Metric", "compare", "diversity", "repetition", "score"]
