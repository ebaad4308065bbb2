"""The order of a job's steps. `train` itself computes nothing, so the server can run it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Generic, NamedTuple

from marginline.data import Table
from marginline.learn.assembly import model_of
from marginline.learn.learner import learn
from marginline.learn.learners import learner_for
from marginline.learn.refit import unless_guessing
from marginline.learn.training_set import TrainingInput, TrainingSet
from marginline.learn.tuning import Tuned, tune
from marginline.learn.workers import CALLS_A_WORKER, InProcess, Result, Workers, shares
from marginline.limits import Limits
from marginline.model import Model
from marginline.schemas.params import Params, TuneParams
from marginline.solvers.solution import Report, silent


def fit(table: Table, params: Params, limits: Limits, validation: Table | None = None) -> Model:
    """A whole job, in this process."""
    return train(params, InProcess(TrainingInput(table, limits, validation)), lambda model: model)


def train(params: Params, workers: Workers, deliver: Callable[[Model], Result]) -> Result:
    """`deliver` runs beside the last step, so that the model need not travel to be packed."""
    tuned = tune(params, workers) if isinstance(params, TuneParams) else None
    job, start = _Fit(params, tuned, deliver), 0.9 if tuned else 0.0
    first: Callable[..., _Started[Result]] = _fit_unless_spread
    [(finished, pieces)] = workers.map(first, [(job, workers.width)], (start, 1))
    if finished is not None:
        return finished
    arguments = [(job, share) for share in shares(pieces, workers.width * CALLS_A_WORKER)]
    solved = workers.map(_solve_share, arguments, (start, 0.97))
    result: Result = workers.map(_assemble, [(job, list(chain(*solved)))], (0.97, 1))[0]
    return result


@dataclass(frozen=True)
class _Fit(Generic[Result]):
    """The fit that a job ends with."""

    requested: Params
    tuned: Tuned | None
    deliver: Callable[[Model], Result]

    @property
    def params(self) -> Params:
        return self.tuned.params if self.tuned else self.requested

    def finish(self, given: TrainingInput, data: TrainingSet, solved: list[Any]) -> Result:
        def refit(params: Params) -> Model:
            again = given.prepare(params)
            return model_of(again, params, learn(learner_for(params, again), silent))

        model = model_of(data, self.params, learner_for(self.params, data).assemble(solved))
        if self.tuned:
            return self.deliver(replace(model, record=self.tuned.noted_in(model.record)))
        return self.deliver(unless_guessing(model, self.params, refit))


class _Started(NamedTuple, Generic[Result]):
    finished: Result | None
    pieces: int


def _fit_unless_spread(
    given: TrainingInput, report: Report, job: _Fit[Result], width: int
) -> _Started[Result]:
    data = given.prepare(job.requested)
    learner = learner_for(job.params, data)
    if width > 1 and learner.pieces() > 1:
        return _Started(None, learner.pieces())
    return _Started(job.finish(given, data, learner.solve(slice(None), report)), 1)


def _solve_share(given: TrainingInput, report: Report, job: _Fit[Any], share: slice) -> list[Any]:
    return learner_for(job.params, given.prepare(job.requested)).solve(share, report)


def _assemble(given: TrainingInput, report: Report, job: _Fit[Result], solved: list[Any]) -> Result:
    return job.finish(given, given.prepare(job.requested), solved)
