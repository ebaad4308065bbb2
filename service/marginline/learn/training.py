"""The order of a job's steps. `train` itself computes nothing, so the server can run it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Generic, NamedTuple

from marginline.data import Table
from marginline.learn.assembly import model_of
from marginline.learn.cross_validation import FoldResult, cross_validate
from marginline.learn.diagnostics import diagnose
from marginline.learn.learner import Fitted, learn
from marginline.learn.learners import learner_for
from marginline.learn.refit import may_be_refitted, unless_guessing
from marginline.learn.training_input import TrainingInput
from marginline.learn.training_set import TrainingSet
from marginline.learn.tuning import tune
from marginline.learn.workers import CALLS_A_WORKER, InProcess, Result, Workers, shares
from marginline.limits import Limits
from marginline.model import Model
from marginline.schemas.params import Params, PerceptronParams, TuneParams
from marginline.schemas.record import Tuning
from marginline.solvers.solution import Report, silent


def fit(table: Table, params: Params, limits: Limits, validation: Table | None = None) -> Model:
    """A whole job, in this process."""
    return train(params, InProcess(TrainingInput(table, limits, validation)), lambda model: model)


def train(params: Params, workers: Workers, deliver: Callable[[Model], Result]) -> Result:
    """`deliver` runs beside the last step, so that the model need not travel to be packed."""
    solved = None
    if isinstance(params, TuneParams):
        job = _Fit(params, deliver, *tune(params, workers))
    elif folds := params.fold_count:
        [(settled, solved)] = workers.map(_settle, [(params,)], (0, 0.15))
        [results] = cross_validate([settled], folds, workers, (0.15, 0.9))
        job = _Fit(params, deliver, params, results)
    else:
        job = _Fit(params, deliver, params, [])

    if solved is None:
        start = 0.9 if job.folds else 0.0
        first: Callable[..., _Started[Result]] = _fit_unless_spread
        [(finished, pieces)] = workers.map(first, [(job, workers.width)], (start, 1))
        if finished is not None:
            return finished
        parts = shares(pieces, workers.width * CALLS_A_WORKER)
        calls = [(params, job.params, each) for each in parts]
        solved = list(chain(*workers.map(_solve_share, calls, (start, 0.97))))
    result: Result = workers.map(_assemble, [(job, solved)], (0.97, 1))[0]
    return result


@dataclass(frozen=True)
class _Fit(Generic[Result]):
    """The fit that a job ends with."""

    requested: Params
    deliver: Callable[[Model], Result]
    params: Params
    folds: list[FoldResult]
    tuning: Tuning | None = None

    def finish(self, given: TrainingInput, data: TrainingSet, solved: list[Any]) -> Result:
        first = Fitted(data, self.params, learner_for(self.params, data).assemble(solved))
        fitted = unless_guessing(first, partial(_fit_whole, given))
        model = model_of(fitted, [fold.scored for fold in self.folds], self.tuning)
        found = diagnose(model, fitted.data, self.requested)
        return self.deliver(replace(model, record=model.record.noting(*found)))


class _Started(NamedTuple, Generic[Result]):
    finished: Result | None
    pieces: int


class _Settled(NamedTuple):
    params: Params
    solved: list[Any] | None = None  # the pieces of the requested fit, if it had to be made


def _fit_whole(given: TrainingInput, params: Params) -> Fitted:
    data = given.prepare(params)
    return Fitted(data, params, learn(learner_for(params, data), silent))


def _settle(given: TrainingInput, report: Report, params: Params) -> _Settled:
    """The settings that the model will end with, which are those to cross-validate."""
    if isinstance(params, PerceptronParams) and given.resumed and given.resumed.history:
        epochs = given.resumed.history.epochs + params.epochs
        return _Settled(params.model_copy(update={"epochs": epochs}))
    if not may_be_refitted(params) or not given.select(params).classes:
        return _Settled(params)
    data = given.prepare(params)
    learner = learner_for(params, data)
    solved = learner.solve(slice(None), report)
    first = Fitted(data, params, learner.assemble(solved))
    return _Settled(unless_guessing(first, partial(_fit_whole, given)).params, solved)


def _fit_unless_spread(
    given: TrainingInput, report: Report, job: _Fit[Result], width: int
) -> _Started[Result]:
    data = given.prepare(job.requested)
    learner = learner_for(job.params, data)
    if width > 1 and learner.pieces() > 1:
        return _Started(None, learner.pieces())
    return _Started(job.finish(given, data, learner.solve(slice(None), report)), 1)


def _solve_share(
    given: TrainingInput, report: Report, requested: Params, params: Params, share: slice
) -> list[Any]:
    return learner_for(params, given.prepare(requested)).solve(share, report)


def _assemble(given: TrainingInput, report: Report, job: _Fit[Result], solved: list[Any]) -> Result:
    return job.finish(given, given.prepare(job.requested), solved)
