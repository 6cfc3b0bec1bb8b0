from .optimiser import Optimiser
from .trainer import Progress, Trainer

__all__ = ["Optimiser", "Progress", "Trainer"]
