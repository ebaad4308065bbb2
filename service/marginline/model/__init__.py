"""A fitted model: immutable arrays that score and predict."""

from marginline.model.fitted import Model
from marginline.model.parts import MAX_LISTED_SUPPORT, ROLES, Extent, History, Rows, Separator

__all__ = ["MAX_LISTED_SUPPORT", "ROLES", "Extent", "History", "Model", "Rows", "Separator"]
