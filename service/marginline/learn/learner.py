"""What every learner does. Jobs, cross-validation and tuning know no more of one than this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from marginline.learn.scored import Scored, score
from marginline.learn.training_set import TrainingSet
from marginline.model import History, Scorer, Support
from marginline.model.heads import Head
from marginline.numerics.arrays import Floats
from marginline.schemas.params import Params
from marginline.schemas.record import Diagnostic, Solver
from marginline.solvers.solution import Report


@dataclass(frozen=True)
class Learnt:
    scorer: Scorer
    head: Head
    training: Support | History
    solver: Solver
    resolved: dict[str, Any]  # settings that the request left to the learner
    warnings: list[str] = field(default_factory=list)
    train_scores: Floats | None = None  # (rows, separators), if it has them and they are dear


@dataclass(frozen=True)
class Fitted:
    """What was learnt, with what from."""

    data: TrainingSet
    params: Params
    learnt: Learnt
    diagnostics: tuple[Diagnostic, ...] = ()

    @cached_property
    def scored(self) -> Scored:
        """The training rows."""
        data, learnt = self.data, self.learnt
        if learnt.train_scores is None:
            return score(learnt.scorer, learnt.head, data.train, data.weights)
        scores = learnt.head.scores(learnt.train_scores)
        return Scored(data.train.codes, data.train.values, data.weights, scores)


class Learner(Protocol):
    """Made from its settings and a training set."""

    def pieces(self) -> int:
        """Into how many parts the work is worth cutting, for different workers."""

    def solve(self, share: slice, report: Report) -> list[Any]:
        """Some of the pieces. The results are small enough to send between machines."""

    def assemble(self, solved: Sequence[Any]) -> Learnt: ...

    def learn_family(self, family: Sequence[Any], report: Report) -> list[Learnt]:
        """A whole fit for each of these settings, which have the `family` of its own."""


def learn(learner: Learner, report: Report) -> Learnt:
    return learner.assemble(learner.solve(slice(None), report))


def report_share(report: Report, done: int, total: int) -> Report:
    """For the next of `total` equal parts, after `done` of them."""
    return lambda fraction, fields: report((done + fraction) / total, fields)
