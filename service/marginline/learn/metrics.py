"""How well predictions match labels."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from marginline.learn.curves import Curve
from marginline.learn.scored import Scored
from marginline.model.heads import Head
from marginline.schemas.record import Accuracy, HeldOutAccuracy, ThresholdCounts

_ROC_STEPS = 100

Counts = NDArray[np.int64] | NDArray[np.float64]


def accuracy(head: Head, scored: Scored) -> Accuracy:
    counts = confusion(head, scored)
    actual, right = counts.sum(axis=1), counts.diagonal()
    return Accuracy(
        rows=len(scored.codes),
        accuracy=right.sum() / actual.sum(),
        balanced_accuracy=np.mean(right[actual > 0] / actual[actual > 0]),
        confusion_matrix=counts.tolist(),
    )


def held_out_accuracy(head: Head, scored: Scored) -> HeldOutAccuracy:
    plain = accuracy(head, scored)
    counts = np.array(plain.confusion_matrix)
    judged = judged_classes(head)
    curves = list(filter(None, (class_curve(scored, code) for code in judged)))
    return HeldOutAccuracy(
        **vars(plain),
        auc=mean(curve.auc for curve in curves),
        average_precision=mean(curve.average_precision for curve in curves),
        f1=mean(f1(counts, code) for code in judged),
        baseline=counts.sum(axis=1).max() / counts.sum(),
        roc=_threshold_counts(curves[0]) if curves and len(judged) == 1 else None,
    )


def _threshold_counts(curve: Curve) -> ThresholdCounts:
    """Points spread evenly along the curve, so that a rare class gets its share of them."""
    along = np.append(0, curve.recall + curve.false_positive_rate)
    points = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _ROC_STEPS + 1)))
    return ThresholdCounts(
        thresholds=curve.cuts[points].tolist(),
        true_positives=np.append(0, curve.found)[points].tolist(),
        false_positives=np.append(0, curve.false_alarms)[points].tolist(),
    )


def confusion(head: Head, scored: Scored) -> Counts:
    """Rows, or their weights, indexed [true][predicted]."""
    classes = len(head.classes)
    cells = scored.codes * classes + head.decide(scored.scores)
    return np.bincount(cells, scored.weights, classes**2).reshape(classes, classes)


def judged_classes(head: Head) -> range:
    """Of two classes the figures are the positive one's, and of more the mean over them all."""
    return range(len(head.classes) == 2, len(head.classes))


def class_curve(scored: Scored, code: int) -> Curve | None:
    scores = scored.scores
    own = scores[:, code] if scores.ndim > 1 else scores if code else -scores
    return Curve.of(scored.codes == code, own, scored.weights)


def f1(counts: Counts, code: int) -> float | None:
    return share(2 * counts[code, code], counts[code].sum() + counts[:, code].sum())


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def mean(values: Iterable[float | None]) -> float | None:
    """Of those that are defined."""
    known = [value for value in values if value is not None]
    return share(sum(known), len(known))
