"""A fitted model: features, a scorer and a head, as immutable arrays."""

from marginline.model.fitted import Model
from marginline.model.history import History
from marginline.model.rows import Extent, Rows
from marginline.model.scorers import KernelScorer, LinearScorer, Scorer
from marginline.model.support import Support

__all__ = [
    "Extent",
    "History",
    "KernelScorer",
    "LinearScorer",
    "Model",
    "Rows",
    "Scorer",
    "Support",
]
