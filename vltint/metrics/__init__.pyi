from .scores import METRICS, diversity, repetition
from .scoring import compare, score

__all__ = ["METRICS", "compare", "diversity", "repetition", "score"]
