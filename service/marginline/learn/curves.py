"""The trade between finding a class and raising false alarms, at every threshold."""

from typing import NamedTuple, Self

import numpy as np

from marginline.numerics.arrays import Flags, Floats


class Curve(NamedTuple):
    """At each distinct score, from the highest: the weight of the rows that score as much."""

    scores: Floats
    found: Floats  # of the class
    false_alarms: Floats  # of the others

    @classmethod
    def of(cls, is_member: Flags, scores: Floats, weights: Floats | None) -> Self | None:
        """None unless there are rows both of the class and of another."""
        if is_member.all() or not is_member.any():
            return None
        order = np.argsort(-scores)
        scores, is_member = scores[order], is_member[order]
        weight = 1.0 if weights is None else weights[order]
        last = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))
        found, false_alarms = np.cumsum(is_member * weight), np.cumsum(~is_member * weight)
        return cls(scores[last], found[last], false_alarms[last])

    @property
    def cuts(self) -> Floats:
        """Thresholds that take no row, then those down to each score: midway to the next."""
        scores = self.scores
        return np.concatenate([[scores[0] + 1], scores[:-1] / 2 + scores[1:] / 2, [scores[-1] - 1]])

    @property
    def recall(self) -> Floats:
        return np.asarray(self.found / self.found[-1])

    @property
    def false_positive_rate(self) -> Floats:
        return np.asarray(self.false_alarms / self.false_alarms[-1])

    @property
    def precision(self) -> Floats:
        return self.found / (self.found + self.false_alarms)

    @property
    def auc(self) -> float:
        return float(
            np.trapezoid(np.append(0, self.recall), np.append(0, self.false_positive_rate))
        )

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)
