"""How well predictions match labels."""

from typing import Any

import numpy as np

from marginline.errors import listing
from marginline.model import Model, Rows, Scorer
from marginline.model.fitted import predict
from marginline.model.heads import Head
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.record import Accuracy

MAX_ROC_POINTS = 1000


def confusion(truth: Ints, predicted: Ints, classes: int) -> Ints:
    """Counts, indexed [true][predicted]."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def summarise(counts: Ints) -> Accuracy:
    rows, right = counts.sum(axis=1), counts.diagonal()
    return Accuracy(
        rows=int(rows.sum()),
        accuracy=right.sum() / rows.sum(),
        balanced_accuracy=np.mean(right[rows > 0] / rows[rows > 0]),
        confusion_matrix=counts.tolist(),
    )


def measure(scorer: Scorer, head: Head, rows: Rows, known_scores: Floats | None = None) -> Accuracy:
    predicted = (
        predict(scorer, head, rows.X) if known_scores is None else head.predict(known_scores)
    )
    return summarise(confusion(rows.codes, predicted.codes, len(head.classes)))


def evaluate(model: Model, rows: Rows) -> dict[str, Any]:
    predicted, scores, _ = model.predict(rows.X)
    counts = confusion(rows.codes, predicted, len(model.head.classes))
    columns = [-scores, scores] if scores.ndim == 1 else scores.T
    by_class = [
        {"label": label, **_retrieval(counts, code), **_ranking(rows.codes == code, columns[code])}
        for code, label in enumerate(model.head.classes)
    ]
    areas = [each["auc"] for each in by_class if each["auc"] is not None]
    undefined = [each["label"] for each in by_class if None in each.values()]
    reason = (
        f"Some figures are null for {listing(undefined)}: precision needs a row predicted as the "
        "class, recall a row of it, and a ROC curve rows both of it and of another."
    )
    warnings = [reason] if undefined else []
    if scores.ndim > 1:
        warnings.append("`roc` is null, as each of the classes has its own curve in `by_class`.")
    return {
        "classes": model.head.classes,
        **summarise(counts).model_dump(),
        "by_class": by_class,
        "roc": by_class[1]["roc"] if scores.ndim == 1 else None,
        "auc": sum(areas) / len(areas) if areas else None,
        "warnings": warnings,
    }


def _retrieval(counts: Ints, code: int) -> dict[str, Any]:
    right, actual, predicted = map(
        int, (counts[code, code], sum(counts[code]), sum(counts[:, code]))
    )
    return {
        "rows": actual,
        "precision": right / predicted if predicted else None,
        "recall": right / actual if actual else None,
        "f1": 2 * right / (actual + predicted) if actual + predicted else None,
    }


def _ranking(is_member: np.ndarray[Any, Any], scores: Floats) -> dict[str, Any]:
    """The ROC curve of one class against the rest, and the area under all of it."""
    members, others = np.sort(scores[is_member]), np.sort(scores[~is_member])
    if not (len(members) and len(others)):
        return {"auc": None, "roc": None}
    beaten = np.searchsorted(others, members, "left") + np.searchsorted(others, members, "right")
    thresholds = np.unique(scores)[::-1]
    if len(thresholds) > MAX_ROC_POINTS:
        thresholds = thresholds[np.linspace(0, len(thresholds) - 1, MAX_ROC_POINTS).astype(int)]

    def share_at_or_above(ordered: Floats) -> Floats:
        return np.append(0.0, 1 - np.searchsorted(ordered, thresholds) / len(ordered))

    return {
        "auc": float(beaten.mean() / (2 * len(others))),
        "roc": {"fpr": share_at_or_above(others), "tpr": share_at_or_above(members)},
    }
