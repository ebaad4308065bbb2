"""Platt's sigmoids, which turn an SVM's scores into probabilities."""

from dataclasses import dataclass

import numpy as np

from marginline.model.consistency import require, require_shape
from marginline.numerics.arrays import Floats

SUREST = 16.0  # log odds: about nine million to one


@dataclass(frozen=True, eq=False)
class Calibration:
    """For each separator, P(the positive side) = expit(slope * score + offset)."""

    slopes: Floats
    offsets: Floats

    def log_odds(self, separator_scores: Floats) -> Floats:
        """Never quite certain: a score far beyond those that were seen is no more evidence."""
        with np.errstate(over="ignore"):
            return (separator_scores * self.slopes + self.offsets).clip(-SUREST, SUREST)

    def check(self, separators: int) -> None:
        require_shape(self.slopes, (separators,), "head/calibration/slopes")
        require_shape(self.offsets, (separators,), "head/calibration/offsets")
        require((self.slopes > 0).all(), "head/calibration/slopes", "numbers above 0")
