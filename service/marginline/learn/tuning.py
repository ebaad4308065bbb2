"""Choosing the best of several settings by cross-validation."""

from typing import NamedTuple

import numpy as np

from marginline.errors import InvalidInput
from marginline.learn import metrics
from marginline.learn.cross_validation import FoldResult, cross_validate
from marginline.learn.grid import first_grid, next_steps
from marginline.learn.scored import pooled
from marginline.learn.tasks import TASKS, choose_task
from marginline.learn.training_input import TrainingInput
from marginline.learn.workers import Workers
from marginline.schemas.params import SvmParams, TuneParams
from marginline.schemas.record import Candidate, Tuning
from marginline.solvers.solution import Report

_LOSSES = ("rmse", "mae")
_MOST_GROWTH = 4  # rounds
_CLEARLY_HIGHER_AUC = 0.02


class Tuned(NamedTuple):
    params: SvmParams  # the best
    folds: list[FoldResult]  # its own
    tuning: Tuning


def tune(params: TuneParams, workers: Workers) -> Tuned:
    [(new, most, metric)] = workers.map(_first_grid, [(params,)], (0, 0))
    tried: list[tuple[Candidate, SvmParams, list[FoldResult]]] = []
    for round in range(1 + _MOST_GROWTH):
        span = (0.85, 0.9) if round else (0, 0.85)
        results = cross_validate(new, params.folds, workers, span)
        [judged] = workers.map(_judge, [(metric, new, results)], (span[1], span[1]))
        tried += zip(judged, new, results, strict=True)
        best, best_params, best_folds = min(tried, key=lambda each: _rank(each[0], metric))
        candidates = [each[0] for each in tried]
        new = [best_params.model_copy(update=step) for step in next_steps(params, best, candidates)]
        if not new or len(tried) + len(new) > most:
            break
    if params.metric is None:
        best, best_params, best_folds = tried[candidates.index(_best_ranking(best, candidates))]
    tuning = Tuning(metric=metric, folds=params.folds, best=best, candidates=candidates)
    return Tuned(best_params, best_folds, tuning)


def _first_grid(
    given: TrainingInput, report: Report, params: TuneParams
) -> tuple[list[SvmParams], int, str]:
    """With the most candidates that it may grow to, and the metric."""
    metric = choose_task(given.table, params, given.limits).metric(params.metric)
    return first_grid(given, params), given.limits.max_candidates, metric


def _judge(
    given: TrainingInput,
    report: Report,
    metric: str,
    candidates: list[SvmParams],
    results: list[list[FoldResult]],
) -> list[Candidate]:
    return [_candidate(metric, *each) for each in zip(candidates, results, strict=True)]


def _candidate(metric: str, params: SvmParams, folds: list[FoldResult]) -> Candidate:
    head, out_of_fold = folds[0].head, pooled([fold.scored for fold in folds])
    task = TASKS[head.task]
    score = task.figure(metric, head, out_of_fold)
    if score is None:
        raise InvalidInput.at(
            "/metric", f"The held-out rows are too few or too alike for {metric}."
        )
    scores = [task.figure(metric, fold.head, fold.scored) for fold in folds]
    return Candidate(
        **params.model_dump(include={"kernel", "C", "gamma", "class_weight"}),
        score=score,
        scores=scores,
        mean=metrics.mean(scores),
        auc=task.figure("roc_auc", head, out_of_fold) if len(head.classes) == 2 else None,
        margin=metrics.mean(fold.margin for fold in folds),
        n_support=metrics.mean(fold.n_support for fold in folds),
    )


def _best_ranking(top: Candidate, candidates: list[Candidate]) -> Candidate:
    """`top`, unless one that is within its standard error ranks the rows clearly better.

    A hinge's optimum may rest on one category: the labels are then good, and the scores no use.
    """
    scores = [each for each in top.scores if each is not None]
    if top.auc is None or len(scores) < 2:
        return top
    least = top.score - np.std(scores, ddof=1) / np.sqrt(len(scores))
    rival = max((each for each in candidates if each.score >= least), key=lambda c: c.auc or 0)
    return rival if (rival.auc or 0) >= top.auc + _CLEARLY_HIGHER_AUC else top


def _rank(result: Candidate, metric: str) -> tuple[float, bool, float, float]:
    """Ties, which rounding must not break, go to the smoother model."""
    gamma = result.gamma if isinstance(result.gamma, float) else 0.0
    loss = result.score if metric in _LOSSES else -result.score
    return float(f"{loss:.12g}"), result.kernel != "linear", result.C, gamma
