from .scores import METRICS
from .scoring import compare, score
from .variety import diversity, repetition

__all__ = ["METRICS", "compare", "diversity", "repetition", "score"]
