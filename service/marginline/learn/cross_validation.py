"""Scoring any learner on rows that it has not seen, with the folds side by side on the workers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from marginline.learn import metrics, split
from marginline.learn.learner import learn, report_share
from marginline.learn.learners import learner_for
from marginline.learn.training_set import TrainingInput
from marginline.learn.workers import CALLS_A_WORKER, Workers, shares
from marginline.schemas.params import Params
from marginline.schemas.record import Accuracy
from marginline.solvers.solution import Report


def cross_validate(
    candidates: Sequence[Params], folds: int, workers: Workers, span: tuple[float, float]
) -> list[list[Accuracy]]:
    """[candidate][fold]. The candidates must agree on how the table becomes a matrix."""
    parts = shares(len(candidates), -(-workers.width * CALLS_A_WORKER // folds))
    pieces = list(product(range(folds), parts))
    arguments = [(candidates[share], folds, fold) for fold, share in pieces]
    results: list[list[Accuracy]] = [[] for _ in candidates]
    for (_, share), measured in zip(pieces, workers.map(_score_fold, arguments, span), strict=True):
        for result, accuracy in zip(results[share], measured, strict=True):
            result.append(accuracy)
    return results


def _score_fold(
    given: TrainingInput, report: Report, candidates: Sequence[Params], folds: int, fold: int
) -> list[Accuracy]:
    """Everything that is learnt from data is learnt without the fold."""
    rows = given.select(candidates[0]).training_part()
    held_out = split.folds(rows.codes, folds, candidates[0].seed) == fold
    data = given.encode(replace(rows, held_out=held_out), candidates[0])
    assert data.validation is not None
    measured = []
    for done, params in enumerate(candidates):
        learnt = learn(learner_for(params, data), report_share(report, done, len(candidates)))
        measured.append(metrics.measure(learnt.scorer, learnt.head, data.validation))
    return measured
