"""Novelty detection: a frontier about the usual rows, learnt with no label."""

from typing import Any

import numpy as np

from marginline.data import match_class
from marginline.data.table import Labels, Table
from marginline.data.values import shown
from marginline.errors import InvalidInput, listing
from marginline.learn.evaluation import by_class
from marginline.learn.labelled import ReadLabels, label_column
from marginline.learn.scored import Scored
from marginline.learn.tasks.holes import gamma_without_holes
from marginline.learn.tasks.task import Posed, TaskOf
from marginline.learn.training_set import TrainingSet
from marginline.limits import Limits
from marginline.model.heads import Head
from marginline.model.heads.frontier import VERDICTS, Frontier
from marginline.numerics.arrays import Floats
from marginline.schemas.evaluation import LabelledNoveltyEvaluation, NoveltyEvaluation
from marginline.schemas.params import Params, SvmParams
from marginline.schemas.record import Outliers
from marginline.solvers.hinge import Hinge
from marginline.solvers.solution import Solution

DEFAULT_NU = 0.05
_ROUNDING = 1e-12


class Novelty(TaskOf[Frontier]):
    name = "novelty"
    settings = ("nu",)

    def labels(self, table: Table, params: Params, limits: Limits) -> Labels:
        """The dataset's label is set aside, unless it is asked for as a feature."""
        name = None
        if params.label is not None or table.label is not None:
            position = table.label_position(params.label, limits)
            asked = map(table.index.find, [*(params.features or ()), *(params.include or ())])
            name = None if position in asked else table.names[position]
        return Labels(name, (), np.zeros(table.rows, np.int64))

    def labels_to_test(
        self, table: Table, position: int | None, known: TrainingSet | Head, limits: Limits
    ) -> Labels:
        return Labels(None, (), np.zeros(table.rows, np.int64))

    def head(self, data: TrainingSet, params: SvmParams) -> Frontier:
        if params.nu == 1:
            raise InvalidInput.at(
                "/nu",
                "With nu 1 every row is an outlier, so nothing holds the frontier in place. "
                "Give the share of outliers that you expect, such as 0.05.",
            )
        return Frontier(data.label, VERDICTS)

    def pose(self, data: TrainingSet, params: SvmParams, head: Frontier, separator: int) -> Posed:
        return Posed(Hinge.novelty(data.X, params.nu or DEFAULT_NU, _weights(data)), unit=-1.0)

    def placed(self, posed: Posed, solution: Solution) -> Posed:
        """Rows on the frontier, which may be thousands of copies, score 0 only to a tolerance.

        The frontier moves just past them, so that no more than a share nu of rows lie outside.
        """
        problem = posed.problem
        may_be_outside = solution.alpha >= (1 - _ROUNDING) * problem.costs
        lowest = solution.scores[~may_be_outside].min(initial=0.0)
        return posed._replace(origin=float(lowest) - _ROUNDING * abs(problem.balance))

    def default_gamma(self, data: TrainingSet, params: SvmParams, usual: float) -> float:
        if params.kernel != "rbf" or params.nu == 1:
            return usual
        return gamma_without_holes(data.X, _weights(data), params.nu or DEFAULT_NU, usual)

    def resolved(self, params: SvmParams, head: Frontier) -> dict[str, Any]:
        return {"nu": params.nu or DEFAULT_NU}

    def figures(self, head: Frontier, scored: Scored) -> Outliers:
        share = np.average(head.decide(scored.scores), weights=scored.weights)
        return Outliers(rows=len(scored.scores), outlier_share=share)

    def held_out_figures(self, head: Frontier, scored: Scored) -> Outliers:
        return self.figures(head, scored)

    def evaluate(
        self, head: Frontier, scored: Scored, model_id: str, outlier: list[str], warnings: list[str]
    ) -> NoveltyEvaluation | LabelledNoveltyEvaluation:
        figures = self.figures(head, scored)
        if not outlier:
            return NoveltyEvaluation(model_id=model_id, warnings=warnings, **vars(figures))
        evaluation = by_class(head, scored, model_id, warnings)
        return LabelledNoveltyEvaluation(**vars(evaluation), outlier_share=figures.outlier_share)


def _weights(data: TrainingSet) -> Floats:
    return np.ones(len(data.train.codes)) if data.weights is None else data.weights


def verdicts(outlier: list[str]) -> ReadLabels:
    """Reads a table's labels as inliers and outliers."""

    def read(table: Table, position: int | None, known: Any, limits: Limits) -> Labels:
        labels = table.labels(table.names[label_column(table, position, known.label)], limits)
        return _as_verdicts(labels, outlier)

    return read


def _as_verdicts(labels: Labels, outlier: list[str]) -> Labels:
    """Rows of the named classes are outliers, and all others inliers."""
    verdicts = np.append(np.zeros(len(labels.classes), np.int64), -1)
    for name in outlier:
        if not labels.classes or (code := match_class(labels.classes, name)) is None:
            raise InvalidInput.at(
                "?outlier",
                f"Column {shown(labels.name)} has no class {shown(name)}. "
                f"Its classes are {listing(labels.classes)}.",
            )
        verdicts[code] = VERDICTS.index("outlier")
    return Labels(labels.name, VERDICTS, verdicts[labels.codes])
