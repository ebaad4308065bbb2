"""What every task does. Splits, learners, cross-validation and tuning know no more than this."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel

from marginline.data.table import Labels, Table
from marginline.errors import InvalidInput
from marginline.learn.scored import Scored, score
from marginline.learn.training_set import TrainingSet
from marginline.limits import Limits
from marginline.model import Rows, Scorer
from marginline.model.heads import Head
from marginline.model.support import ROLES
from marginline.numerics.arrays import Flags, Floats, Ints
from marginline.schemas.params import Params, Scale, SvmParams, TaskName
from marginline.schemas.record import Figures, HeldOutFigures
from marginline.solvers.hinge import Hinge
from marginline.solvers.solution import Solution

ItsHead = TypeVar("ItsHead", bound=Head)


class Posed(NamedTuple):
    """One separator's problem, at C = 1. The model's scores are `origin + unit *` the problem's."""

    problem: Hinge
    rows: Ints | None = None  # the training rows in it, if not all
    origin: float = 0.0
    unit: float = 1.0


class TaskOf(ABC, Generic[ItsHead]):
    name: ClassVar[TaskName]
    settings: ClassVar[tuple[str, ...]]  # those that not every task has
    metrics: ClassVar[tuple[str, ...]] = ()  # to tune for; the first is the default

    @abstractmethod
    def labels(self, table: Table, params: Params, limits: Limits) -> Labels: ...

    @abstractmethod
    def labels_to_test(
        self, table: Table, position: int | None, known: TrainingSet | Head, limits: Limits
    ) -> Labels:
        """Another table's labels, at `position` if it has any, in the terms of the training."""

    @abstractmethod
    def head(self, data: TrainingSet, params: SvmParams) -> ItsHead: ...

    @abstractmethod
    def pose(self, data: TrainingSet, params: SvmParams, head: ItsHead, separator: int) -> Posed:
        """How the task fills in the one problem that the solvers solve."""

    @abstractmethod
    def figures(self, head: ItsHead, scored: Scored) -> Figures: ...

    @abstractmethod
    def held_out_figures(self, head: ItsHead, scored: Scored) -> HeldOutFigures: ...

    @abstractmethod
    def evaluate(
        self, head: ItsHead, scored: Scored, model_id: str, outlier: list[str], warnings: list[str]
    ) -> BaseModel: ...

    def scaling(self, params: Params) -> Scale:
        return params.scaling

    def default_gamma(self, data: TrainingSet, params: SvmParams, usual: float) -> float:
        return usual

    def placed(self, posed: Posed, solution: Solution) -> Posed:
        """With any shift of the scores that the solution calls for."""
        return posed

    def resolved(self, params: SvmParams, head: ItsHead) -> dict[str, Any]:
        """Its own settings, with their defaults filled in."""
        return {}

    def roles(self, signs: Floats, scores: Floats, is_on_margin: Flags) -> Ints:
        """Of support vectors."""
        return np.where(is_on_margin, ROLES.index("on_margin"), self._violations(signs, scores))

    def _violations(self, signs: Floats, scores: Floats) -> Ints:
        """The roles of those that fall short of the margin."""
        return np.full(len(signs), ROLES.index("outside"))

    def score_held_out(
        self, scorer: Scorer, head: ItsHead, rows: Rows, weights: Floats | None
    ) -> Scored:
        return score(scorer, head, rows, weights)

    def adjusted(
        self, head: ItsHead, params: Params, out_of_fold: Scored | None, validation: Scored | None
    ) -> ItsHead:
        """With what held-out scores add."""
        return head

    def figure(self, metric: str, head: ItsHead, scored: Scored) -> float | None:
        """The one that a tuning names. None where these rows do not define it."""
        value: float | None = getattr(self.held_out_figures(head, scored), metric)
        return value

    def metric(self, stated: str | None) -> str:
        if stated is not None and stated not in self.metrics:
            detail = f'The task is "{self.name}", whose metrics are {", ".join(self.metrics)}.'
            raise InvalidInput.at("/metric", detail)
        return stated or self.metrics[0]


Task = TaskOf[Any]
