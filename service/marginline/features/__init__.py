"""Columns to terms: which columns a model uses, how it finds them again, and their encoding."""

from marginline.features.encoder import Encoded, Encoder
from marginline.features.matching import match
from marginline.features.measures import moments
from marginline.features.scaling import Scaling
from marginline.features.selection import choose_features, complete_rows

__all__ = ["Encoded", "Encoder", "Scaling", "choose_features", "complete_rows", "match", "moments"]
