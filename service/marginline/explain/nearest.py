"""The least change to a row that gets it another label."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from marginline.explain.branching import BranchAndBound
from marginline.explain.freedom import Freedom, free_numbers
from marginline.explain.goal import Goal
from marginline.explain.search import Search
from marginline.model import Model
from marginline.model.scorers import LinearScorer
from marginline.numerics.arrays import Floats, dense

_NOTHING_FREE = (
    "No feature may change. Texts, dates and vectors never do, nor does a number that did not vary "
    "in training."
)
_NONE_EXISTS = "No change within the training ranges gets the label that was asked for."
_NONE_FOUND = "The search found no change within the training ranges that gets the label."
_MOST_KNOWN_CELLS = 1 << 23


class NoNearest(Exception):
    """There is no nearest record. The message says why."""


class Moved(NamedTuple):
    row: Floats
    features: list[str]  # those that changed, the largest change first
    size: float
    exact: bool


class Mover:
    """Without `may_see_rows`, nothing that it does depends on any one training row.

    To start from the rows and then hold back an answer that equals one would not do: what is
    missing from the answers would tell which rows there are.
    """

    def __init__(self, model: Model, fixed: Collection[str], may_see_rows: bool) -> None:
        self._model, self._fixed, self._may_see_rows = model, fixed, may_see_rows
        self._numbers = free_numbers(model, fixed)

    def nearest(self, row: Floats, goal: Goal) -> Moved:
        scorer = self._model.scorer
        if goal.is_met(scorer.scores(row[None]))[0]:
            return Moved(row, [], 0.0, True)
        freedom = Freedom.of(self._model, row, self._numbers, self._fixed)
        if not len(freedom.start):
            raise NoNearest(_NOTHING_FREE)
        if isinstance(scorer, LinearScorer):
            points, exact = BranchAndBound(scorer, freedom, goal).run()
        else:
            points, exact = Search(self._model, freedom, goal).run(self._known(freedom)), False
        for point in points:
            moved = dense(freedom.rows_of(point[None]))
            if goal.is_met(scorer.scores(moved))[0]:  # alone, as predict would score it
                size = float(freedom.sizes(point))
                return Moved(moved[0], freedom.changed(point), size, exact)
        raise NoNearest(_NONE_EXISTS if exact and not points else _NONE_FOUND)

    def _known(self, freedom: Freedom) -> Floats:
        """The rows that the model holds, with this row's values for all that may not change."""
        model, most = self._model, _MOST_KNOWN_CELLS // len(freedom.start)
        if not (self._may_see_rows and model.support):
            return np.empty((0, len(freedom.start)))
        held = [model.sample.X[:most], model.support.rows.X[:most]]
        return freedom.allowed(np.vstack([freedom.points_of(X) for X in held]))
