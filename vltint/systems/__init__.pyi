from .base import System
from .clip import Clip

__all__ = ["Clip", "System"]
