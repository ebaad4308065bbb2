"""Scoring any learner on rows that it has not seen, with the folds side by side on the workers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, product

from marginline.learn import metrics, split
from marginline.learn.learner import report_share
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
    by_family: dict[str, list[int]] = {}
    for index, each in enumerate(candidates):
        by_family.setdefault(each.family, []).append(index)
    families = list(by_family.values())
    parts = shares(len(families), -(-workers.width * CALLS_A_WORKER // folds))
    pieces = list(product(range(folds), parts))
    arguments = [
        ([[candidates[index] for index in family] for family in families[share]], folds, fold)
        for fold, share in pieces
    ]
    results: list[list[Accuracy]] = [[] for _ in candidates]
    for (_, share), measured in zip(pieces, workers.map(_score_fold, arguments, span), strict=True):
        for index, accuracy in zip(chain(*families[share]), measured, strict=True):
            results[index].append(accuracy)
    return results


def _score_fold(
    given: TrainingInput, report: Report, families: list[list[Params]], folds: int, fold: int
) -> list[Accuracy]:
    """Everything that is learnt from data is learnt without the fold."""
    first = families[0][0]
    rows = given.select(first).training_part()
    held_out = split.folds(rows.codes, folds, first.seed) == fold
    data = given.encode(replace(rows, held_out=held_out), first)
    assert data.validation is not None
    measured = []
    for done, family in enumerate(families):
        learner = learner_for(family[0], data)
        for learnt in learner.learn_family(family, report_share(report, done, len(families))):
            measured.append(metrics.measure(learnt.scorer, learnt.head, data.validation))
    return measured
