"""Scoring any learner on rows that it has not seen, with the folds side by side on the workers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple

from marginline.errors import InvalidInput
from marginline.learn import metrics
from marginline.learn.learner import report_share
from marginline.learn.learners import learner_for
from marginline.learn.scored import Scored
from marginline.learn.training_input import TrainingInput
from marginline.learn.workers import CALLS_A_WORKER, Workers, shares
from marginline.model.heads import Head
from marginline.schemas.params import Params
from marginline.solvers.solution import Report


class FoldResult(NamedTuple):
    head: Head
    scored: Scored
    margin: float | None  # the mean over the separators
    n_support: int


def cross_validate(
    candidates: Sequence[Params], folds: int, workers: Workers, span: tuple[float, float]
) -> list[list[FoldResult]]:
    """[candidate][fold], less any fold whose training rows lack a class.

    The candidates must agree on how the table becomes a matrix.
    """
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
    results: list[list[FoldResult]] = [[] for _ in candidates]
    for (_, share), scored in zip(pieces, workers.map(_score_fold, arguments, span), strict=True):
        for index, result in zip(chain(*families[share]), scored, strict=False):
            results[index].append(result)
    if not results[0]:
        raise InvalidInput.at(
            "/folds",
            "No fold can be scored, because each one's training rows lack a class. Under `time`, "
            "a class that appears only at the end does that; under `group`, one in few groups.",
        )
    return results


def _score_fold(
    given: TrainingInput, report: Report, families: list[list[Params]], folds: int, fold: int
) -> list[FoldResult]:
    """Everything that is learnt from data is learnt without the fold."""
    given, first = replace(given, resumed=None), families[0][0]
    rows = given.select(first).training_part().fold(fold, folds, first.seed)
    if rows.untrained_classes():
        return []
    data = given.encode(rows, first)
    assert data.validation is not None
    results = []
    for done, family in enumerate(families):
        learner = learner_for(family[0], data)
        for learnt in learner.learn_family(family, report_share(report, done, len(families))):
            scorer, head, training = learnt.scorer, learnt.head, learnt.training
            scored = rows.task.score_held_out(
                scorer, head, data.validation, data.validation_weights
            )
            margin = metrics.mean(head.margins(training.margins(scorer)))
            results.append(FoldResult(head, scored, margin, sum(training.counts())))
    return results
