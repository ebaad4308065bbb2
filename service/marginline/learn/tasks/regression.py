"""Regression: the flattest tube about the labels."""

from typing import Any

import numpy as np

from marginline.data.table import Labels, Table
from marginline.data.values import shown
from marginline.errors import InvalidInput
from marginline.features import moments
from marginline.learn.labelled import label_column
from marginline.learn.scored import Scored
from marginline.learn.tasks.task import Posed, TaskOf
from marginline.learn.training_set import TrainingSet
from marginline.limits import Limits
from marginline.model.heads import Head
from marginline.model.heads.tube import Tube
from marginline.numerics.arrays import Floats, dense
from marginline.schemas.evaluation import RegressionEvaluation
from marginline.schemas.params import Params, Scale, SvmParams
from marginline.schemas.record import Residuals
from marginline.solvers.hinge import Hinge

_MOST_CODES = 20  # a label with more values than this, and with fractions, is a measure
_LARGEST_LABEL = 1e100  # so that squares of errors, and their sums, are finite


class Regression(TaskOf[Tube]):
    name = "regress"
    settings = ("C", "epsilon")
    metrics = ("rmse", "mae", "r2")

    def labels(self, table: Table, params: Params, limits: Limits) -> Labels:
        return _values(table, table.label_position(params.label, limits))

    def labels_to_test(
        self, table: Table, position: int | None, known: TrainingSet | Head, limits: Limits
    ) -> Labels:
        return _values(table, label_column(table, position, known.label))

    def scaling(self, params: Params) -> Scale:
        return params.scale or "auto"

    def head(self, data: TrainingSet, params: SvmParams) -> Tube:
        y = _labels_of(data)
        if params.C == "hard":
            raise InvalidInput.at("/C", "A regression has no hard margin. Give C a number.")
        if not (reach := np.ptp(y) / 2):
            raise InvalidInput(
                f"The label {shown(data.label)} is {y[0]:g} in every training row, so there is "
                "nothing to learn. Name another column with `label`."
            )
        epsilon = params.epsilon
        if epsilon is not None and epsilon >= reach:
            raise InvalidInput.at(
                "/epsilon",
                f"With an epsilon of {epsilon:g} every row fits in the tube about a constant, as "
                f"the label runs only from {y.min():g} to {y.max():g}. Give one below {reach:g}.",
            )
        return Tube(data.label, (), _spread(y, data.weights) / 10 if epsilon is None else epsilon)

    def pose(self, data: TrainingSet, params: SvmParams, head: Tube, separator: int) -> Posed:
        y, origin, unit = _labels_of(data), 0.0, 1.0
        if data.scale != "none":
            origin, unit = float(np.average(y, weights=data.weights)), _spread(y, data.weights)
        costs = np.ones(len(y)) if data.weights is None else data.weights
        problem = Hinge.regression(data.X, (y - origin) / unit, head.epsilon / unit, costs)
        return Posed(problem, None, origin, unit)

    def resolved(self, params: SvmParams, head: Tube) -> dict[str, Any]:
        return {"epsilon": head.epsilon}

    def figures(self, head: Tube, scored: Scored) -> Residuals:
        assert scored.values is not None
        errors, weights = np.abs(scored.scores - scored.values), scored.weights
        rmse, spread = _root_mean_square(errors, weights), _spread(scored.values, weights)
        return Residuals(
            rows=len(errors),
            mae=np.average(errors, weights=weights),
            rmse=rmse,
            r2=1 - min(rmse / spread, _LARGEST_LABEL) ** 2 if np.ptp(scored.values) else None,
        )

    def held_out_figures(self, head: Tube, scored: Scored) -> Residuals:
        return self.figures(head, scored)

    def evaluate(
        self, head: Tube, scored: Scored, model_id: str, outlier: list[str], warnings: list[str]
    ) -> RegressionEvaluation:
        figures = self.figures(head, scored)
        return RegressionEvaluation(model_id=model_id, warnings=warnings, **vars(figures))


def is_measure(table: Table, position: int) -> bool:
    """Whole numbers may be codes, however many there are."""
    if table.type_at(position) != "number":
        return False
    if table.slots[position] < 0:
        values = table.coded[position].numbers
    else:
        values = dense(table.numbers(np.array([position]), None))[:, 0]
    return bool((values % 1 > 0).any()) and len(np.unique(values[~np.isnan(values)])) > _MOST_CODES


def _values(table: Table, position: int) -> Labels:
    name = table.names[position]
    if (kind := table.type_at(position)) != "number":
        raise InvalidInput(
            f"A regression predicts numbers, and its label {shown(name)} is a {kind} column. "
            'Correct its cells, name another with `label`, or set task to "classify".'
        )
    values = moments(table, position, None)
    if (np.abs(values) > _LARGEST_LABEL).any():
        raise InvalidInput(f"The label {shown(name)} passes {_LARGEST_LABEL:g}. Use a larger unit.")
    return Labels(name, (), -np.isnan(values).astype(np.int64), values)


def _labels_of(data: TrainingSet) -> Floats:
    assert data.train.values is not None
    return data.train.values


def _spread(y: Floats, weights: Floats | None) -> float:
    """The standard deviation."""
    return _root_mean_square(np.abs(y - np.average(y, weights=weights)), weights)


def _root_mean_square(sizes: Floats, weights: Floats | None) -> float:
    """In units of the largest, whose square could otherwise overflow or vanish."""
    largest = float(sizes.max()) or 1.0
    return largest * float(np.sqrt(np.average((sizes / largest) ** 2, weights=weights)))
