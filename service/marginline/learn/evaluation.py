"""Scored rows measured class by class, with their curves."""

import numpy as np

from marginline.errors import listing
from marginline.learn import metrics
from marginline.learn.curves import Curve
from marginline.learn.scored import Scored
from marginline.model.heads import Head
from marginline.schemas.evaluation import ClassEvaluation, Evaluation, PrecisionRecall, Ranking, Roc

MAX_CURVE_POINTS = 1000


def by_class(head: Head, scored: Scored, model_id: str, warnings: list[str]) -> Evaluation:
    accuracy = metrics.accuracy(head, scored)
    counts = np.array(accuracy.confusion_matrix)
    classes = [
        ClassEvaluation(
            label=label,
            rows=counts[code].sum(),
            precision=metrics.share(counts[code, code], counts[:, code].sum()),
            recall=metrics.share(counts[code, code], counts[code].sum()),
            f1=metrics.f1(counts, code),
            **vars(_ranking(metrics.class_curve(scored, code))),
        )
        for code, label in enumerate(head.classes)
    ]
    judged = [classes[code] for code in metrics.judged_classes(head)]
    return Evaluation(
        model_id=model_id,
        classes=list(head.classes),
        **vars(accuracy),
        by_class=classes,
        auc=metrics.mean(each.auc for each in judged),
        average_precision=metrics.mean(each.average_precision for each in judged),
        roc=judged[0].roc if len(judged) == 1 else None,
        precision_recall=judged[0].precision_recall if len(judged) == 1 else None,
        warnings=_why_null(classes) + warnings,
    )


def _ranking(curve: Curve | None) -> Ranking:
    """The areas are those of the whole curve, of which only some points are listed."""
    if curve is None:
        return Ranking(auc=None, average_precision=None, roc=None, precision_recall=None)
    count = len(curve.scores)
    points = np.linspace(0, count - 1, min(count, MAX_CURVE_POINTS)).astype(np.int64)
    listed = Curve._make(each[points] for each in curve)
    above_all = np.nextafter(listed.scores[0], np.inf)
    return Ranking(
        auc=curve.auc,
        average_precision=curve.average_precision,
        roc=Roc(
            fpr=np.append(0.0, listed.false_positive_rate),
            tpr=np.append(0.0, listed.recall),
            thresholds=np.append(above_all, listed.scores),
        ),
        precision_recall=PrecisionRecall(
            precision=listed.precision, recall=listed.recall, thresholds=listed.scores
        ),
    )


def _why_null(by_class: list[ClassEvaluation]) -> list[str]:
    warnings = []
    if undefined := [each.label for each in by_class if None in vars(each).values()]:
        warnings.append(
            f"Some figures are null for {listing(undefined)}: precision needs a row predicted as "
            "the class, recall a row of it, and a ROC curve rows both of it and of another."
        )
    if len(by_class) > 2:
        warnings.append("`roc` is null, as each of the classes has its own curve in `by_class`.")
    return warnings
