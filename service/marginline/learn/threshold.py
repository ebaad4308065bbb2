"""Choosing the score above which the answer is the positive class."""

import numpy as np

from marginline.errors import InvalidInput
from marginline.learn.metrics import class_curve
from marginline.learn.scored import Scored
from marginline.numerics.arrays import Floats
from marginline.schemas.params import ThresholdRule

_ROUNDING = 1e-12


def choose_threshold(rule: ThresholdRule, out_of_fold: Scored | None) -> float:
    if rule.score is not None:
        return rule.score
    if out_of_fold is None or (curve := class_curve(out_of_fold, 1)) is None:
        raise InvalidInput.at("/threshold", "The folds must hold out rows of both classes.")
    worth = _worth(rule, np.append(0, curve.found), np.append(0, curve.false_alarms))
    best = curve.cuts[worth >= worth.max() - _ROUNDING * abs(worth.max())]
    return float(best[np.abs(best).argmin()])


def _worth(rule: ThresholdRule, found: Floats, false_alarms: Floats) -> Floats:
    """Of each cut. One that misses the rule's target is worth less than any that meets it."""
    positives, negatives = float(found[-1]), float(false_alarms[-1])
    recall, precision = found / positives, found / np.maximum(found + false_alarms, 1e-300)
    if rule.costs:
        missed = positives - found
        return -rule.costs.false_negative * missed - rule.costs.false_positive * false_alarms
    if rule.recall:
        return np.where(recall >= rule.recall - _ROUNDING, precision, -1)
    if rule.precision:
        if (best := precision.max()) < rule.precision - _ROUNDING:
            raise InvalidInput.at(
                "/threshold/precision",
                f"No threshold reaches that precision on the held-out rows. The best is "
                f"{np.floor(best * 1000) / 1000:g}, with a recall of "
                f"{recall[precision == best].max():.3g}.",
            )
        is_met = precision >= rule.precision - _ROUNDING
        return np.where(is_met & (recall == recall[is_met].max()), precision, -1)
    if rule.metric == "f1":
        return 2 * found / (positives + found + false_alarms)
    return found - false_alarms if rule.metric == "accuracy" else recall - false_alarms / negatives
