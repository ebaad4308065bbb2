"""Choosing C and gamma by cross-validation, in steps that can run on different workers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from marginline.data import Table
from marginline.errors import InvalidInput, listing
from marginline.learn import metrics, split, svm
from marginline.learn.problem import Problem, encode, select
from marginline.limits import Limits
from marginline.model import Model
from marginline.schemas.params import SvmParams, TuneParams
from marginline.schemas.record import Candidate, Tuning
from marginline.solvers.solution import Report

LINEAR_COSTS = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
KERNEL_COSTS = [0.1, 1.0, 10.0, 100.0]
GAMMA_FACTORS = [1 / 16, 1 / 4, 1, 4, 16]


def candidates(problem: Problem, params: TuneParams, limits: Limits) -> list[SvmParams]:
    costs = _listed(params.C) or (LINEAR_COSTS if params.kernel == "linear" else KERNEL_COSTS)
    gammas = _listed(params.gamma) or _default_gammas(problem, params)
    limits.check("max_candidates", len(costs) * len(gammas), "tuning candidates")
    if (rare := _rarer_than_folds(problem, params)) and params.metric == "balanced_accuracy":
        raise InvalidInput.at(
            "/folds", f"{rare} Balanced accuracy needs them all: use fewer folds, or `accuracy`."
        )
    return [params.candidate(C, gamma) for C, gamma in product(costs, gammas)]


def score_fold(
    table: Table,
    params: TuneParams,
    limits: Limits,
    fold: int,
    tried: Sequence[SvmParams],
    report: Report,
) -> list[float]:
    """Each candidate's score on one fold, with imputation and scaling learnt without it."""
    rows = select(table, params, limits).training_part()
    held_out = split.folds(rows.codes, params.folds, params.seed) == fold
    problem = encode(table, replace(rows, held_out=held_out), params, limits)
    assert problem.validation is not None
    scores: list[float] = []

    def report_overall(fraction: float, fields: dict[str, Any]) -> None:
        report((len(scores) + fraction) / len(tried), fields)

    for candidate in tried:
        pairs = svm.solve_pairs(problem, candidate, slice(None), report_overall)
        model = svm.bare_model(problem, candidate, pairs)
        scores.append(getattr(metrics.measure(model, problem.validation), params.metric))
    return scores


def refit(
    problem: Problem,
    params: TuneParams,
    tried: Sequence[SvmParams],
    scores: Sequence[list[float]],
    report: Report,
) -> Model:
    """The best candidate, fitted on all the training rows. `scores` is [candidate][fold]."""
    results = [
        Candidate(C=float(each.C), gamma=each.gamma, scores=folds, mean=sum(folds) / len(folds))
        for each, folds in zip(tried, scores, strict=True)
    ]
    best = min(results, key=_rank)
    model = svm.fit_svm(problem, params.candidate(best.C, best.gamma), report)
    tuning = Tuning(metric=params.metric, folds=params.folds, best=best, candidates=results)
    warnings = [*model.record.warnings, *filter(None, [_rarer_than_folds(problem, params)])]
    record = model.record.model_copy(update={"tuning": tuning, "warnings": warnings})
    return replace(model, record=record)


def _rarer_than_folds(problem: Problem, params: TuneParams) -> str | None:
    counts = zip(problem.classes, np.bincount(problem.train.codes), strict=True)
    rare = [label for label, count in counts if count < params.folds]
    message = f"Some of the {params.folds} folds have no row of these classes: {listing(rare)}."
    return message if rare else None


def _rank(result: Candidate) -> tuple[float, float, float]:
    """Ties, which rounding must not break, go to the smoother model."""
    gamma = result.gamma if isinstance(result.gamma, float) else 0.0
    return -round(result.mean, 12), result.C, gamma


def _default_gammas(problem: Problem, params: TuneParams) -> list[Any]:
    if params.kernel == "rbf":
        gamma = svm.scale_gamma(problem.X)
        return [gamma * factor for factor in GAMMA_FACTORS]
    # A polynomial's gamma does much the same as C.
    return ["scale" if params.kernel == "poly" else None]


def _listed(values: Any) -> list[Any]:
    if values is None:
        return []
    return list(dict.fromkeys(values)) if isinstance(values, list) else [values]
