"""Classification: a separator for each pair of classes."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from marginline.data import Label, match_class
from marginline.data.table import Labels, Table
from marginline.data.values import shown
from marginline.errors import InvalidInput, listing
from marginline.learn import metrics
from marginline.learn.evaluation import by_class
from marginline.learn.labelled import label_column
from marginline.learn.platt import calibration
from marginline.learn.scored import Scored, score_held_out
from marginline.learn.tasks.task import Posed, TaskOf
from marginline.learn.threshold import choose_threshold
from marginline.learn.training_set import TrainingSet
from marginline.limits import Limits
from marginline.model import Rows, Scorer
from marginline.model.heads import Head
from marginline.model.heads.classifiers import Binary, OneAgainstOne, OneAgainstRest
from marginline.model.support import ROLES
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.evaluation import Evaluation
from marginline.schemas.params import Params, PerceptronParams, SvmParams
from marginline.schemas.record import Accuracy, HeldOutAccuracy
from marginline.solvers.hinge import Hinge

ClassHead = Binary | OneAgainstOne | OneAgainstRest


class Classification(TaskOf[ClassHead]):
    name = "classify"
    settings = ("C", "class_weight", "threshold")
    metrics = ("balanced_accuracy", "accuracy", "roc_auc", "average_precision", "f1")

    def labels(self, table: Table, params: Params, limits: Limits) -> Labels:
        return table.labels(params.label, limits)

    def labels_to_test(
        self, table: Table, position: int | None, known: TrainingSet | Head, limits: Limits
    ) -> Labels:
        labels = table.labels(table.names[label_column(table, position, known.label)], limits)
        matches = [match_class(known.classes, each) for each in labels.classes]
        if None in matches:
            new = [each for each, code in zip(labels.classes, matches, strict=True) if code is None]
            raise InvalidInput(
                f"Column {labels.name!r} has classes that were not in training: {listing(new)}. "
                f"The model knows {listing(known.classes)}.{_near_match(new[0], known.classes)}"
            )
        return Labels(labels.name, known.classes, np.array([*matches, -1], np.int64)[labels.codes])

    def head(self, data: TrainingSet, params: SvmParams) -> ClassHead:
        return (Binary if len(data.classes) == 2 else OneAgainstOne)(data.label, data.classes)

    def pose(self, data: TrainingSet, params: SvmParams, head: ClassHead, separator: int) -> Posed:
        X, codes, rows = data.X, data.train.codes, None
        negative, positive = head.sides[separator]
        if len(data.classes) > 2 and negative is not None and positive is not None:
            rows = np.sort(np.concatenate([data.by_class[negative], data.by_class[positive]]))
            X, codes = X[rows], codes[rows]
        if (costs := data.costs(params, rows)) is None:
            costs = np.ones(len(codes))
        signs = 2.0 * (codes == positive) - 1
        return Posed(Hinge.classification(X, signs, None if params.C == "hard" else costs), rows)

    def _violations(self, signs: Floats, scores: Floats) -> Ints:
        is_wrong = (scores > 0) != (signs > 0)
        return np.where(is_wrong, ROLES.index("misclassified"), ROLES.index("inside"))

    def figures(self, head: ClassHead, scored: Scored) -> Accuracy:
        return metrics.accuracy(head, scored)

    def held_out_figures(self, head: ClassHead, scored: Scored) -> HeldOutAccuracy:
        return metrics.held_out_accuracy(head, scored)

    def figure(self, metric: str, head: ClassHead, scored: Scored) -> float | None:
        """Only a curve needs the rows sorted."""
        figures = self.figures if metric in Accuracy.model_fields else self.held_out_figures
        value: float | None = getattr(figures(head, scored), metric.removeprefix("roc_"))
        return value

    def score_held_out(
        self, scorer: Scorer, head: ClassHead, rows: Rows, weights: Floats | None
    ) -> Scored:
        return score_held_out(scorer, head, rows, weights)

    def adjusted(
        self, head: ClassHead, params: Params, out_of_fold: Scored | None, validation: Scored | None
    ) -> ClassHead:
        """Validation rows never move a label, so that they stay a fair test."""
        if (held_out := out_of_fold or validation) and not isinstance(params, PerceptronParams):
            head = replace(head, calibration=calibration(head, held_out))
        if params.threshold and isinstance(head, Binary):
            head = replace(head, threshold=choose_threshold(params.threshold, out_of_fold))
        return head

    def evaluate(
        self,
        head: ClassHead,
        scored: Scored,
        model_id: str,
        outlier: list[str],
        warnings: list[str],
    ) -> Evaluation:
        return by_class(head, scored, model_id, warnings)


def _near_match(unknown: Label, classes: tuple[Label, ...]) -> str:
    near = get_close_matches(str(unknown)[:200], [str(each)[:200] for each in classes], 1, 0.75)
    return f" Is {shown(unknown)} meant as {shown(near[0])}? Then correct it." if near else ""
