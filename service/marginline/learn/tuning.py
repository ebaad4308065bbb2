"""Choosing the best of several settings by cross-validation."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from marginline.errors import InvalidInput, listing
from marginline.learn.cross_validation import cross_validate
from marginline.learn.svm import scale_gamma
from marginline.learn.training_set import TrainingInput, TrainingSet
from marginline.learn.workers import Workers
from marginline.schemas.params import Params, SvmParams, TuneParams
from marginline.schemas.record import Candidate, Record, Tuning
from marginline.solvers.solution import Report

LINEAR_COSTS = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
KERNEL_COSTS = [0.1, 1.0, 10.0, 100.0]
GAMMA_FACTORS = [1 / 16, 1 / 4, 1, 4, 16]


@dataclass(frozen=True)
class Tuned:
    params: Params  # the best
    tuning: Tuning
    warnings: list[str]

    def noted_in(self, record: Record) -> Record:
        warnings = record.warnings + self.warnings
        return record.model_copy(update={"tuning": self.tuning, "warnings": warnings})


def tune(params: TuneParams, workers: Workers) -> Tuned:
    [(tried, warnings)] = workers.map(_list_candidates, [(params,)], (0, 0))
    results = []
    for each, folds in zip(
        tried, cross_validate(tried, params.folds, workers, (0, 0.9)), strict=True
    ):
        scores = [getattr(fold, params.metric) for fold in folds]
        mean = sum(scores) / len(scores)
        results.append(Candidate(C=float(each.C), gamma=each.gamma, scores=scores, mean=mean))
    best = min(results, key=_rank)
    tuning = Tuning(metric=params.metric, folds=params.folds, best=best, candidates=results)
    return Tuned(tried[results.index(best)], tuning, warnings)


def _list_candidates(
    given: TrainingInput, report: Report, params: TuneParams
) -> tuple[list[SvmParams], list[str]]:
    """The settings to try, and warnings about the folds."""
    data = given.prepare(params)
    costs = _listed(params.C) or (LINEAR_COSTS if params.kernel == "linear" else KERNEL_COSTS)
    gammas = _listed(params.gamma) or _default_gammas(data, params)
    given.limits.check("max_candidates", len(costs) * len(gammas), "tuning candidates")
    counts = zip(data.classes, np.bincount(data.train.codes), strict=True)
    rare = [label for label, count in counts if count < params.folds]
    warning = f"Some of the {params.folds} folds have no row of these classes: {listing(rare)}."
    if rare and params.metric == "balanced_accuracy":
        raise InvalidInput.at(
            "/folds", f"{warning} Balanced accuracy needs them all: use fewer folds, or `accuracy`."
        )
    return [params.candidate(*each) for each in product(costs, gammas)], [warning] if rare else []


def _rank(result: Candidate) -> tuple[float, float, float]:
    """Ties, which rounding must not break, go to the smoother model."""
    gamma = result.gamma if isinstance(result.gamma, float) else 0.0
    return -round(result.mean, 12), result.C, gamma


def _default_gammas(data: TrainingSet, params: TuneParams) -> list[Any]:
    if params.kernel == "rbf":
        gamma = scale_gamma(data.X)
        return [gamma * factor for factor in GAMMA_FACTORS]
    # A polynomial's gamma does much the same as C.
    return ["scale" if params.kernel == "poly" else None]


def _listed(values: Any) -> list[Any]:
    if values is None:
        return []
    return list(dict.fromkeys(values)) if isinstance(values, list) else [values]
