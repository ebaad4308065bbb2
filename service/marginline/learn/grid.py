"""The settings that a tuning tries: a first grid, and the steps by which a default one grows."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from marginline.learn.svm import scale_gamma
from marginline.learn.training_input import TrainingInput
from marginline.schemas.params import SvmParams, TuneParams, listed
from marginline.schemas.record import Candidate

LINEAR_COSTS = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
KERNEL_COSTS = [0.1, 1.0, 10.0, 100.0]
GAMMA_FACTORS = [1 / 16, 1 / 4, 1, 4, 16]

_STEPS = {"C": 10.0, "gamma": 4.0}
_UNEVEN = 1.2  # the largest class over the smallest
_LEAST_GAIN = 0.002  # of the score; less is noise, and not worth another round of fits


def first_grid(given: TrainingInput, params: TuneParams) -> list[SvmParams]:
    """Where two do equally well, the earlier is the simpler."""
    grid, class_weights = [], _class_weights(given, params)
    for kernel in params.kernels:
        costs = listed(params.C) or (LINEAR_COSTS if kernel == "linear" else KERNEL_COSTS)
        grid += [
            params.candidate(kernel=kernel, class_weight=class_weight, C=C, gamma=gamma)
            for class_weight, C, gamma in product(
                class_weights, costs, _gammas(given, params, kernel)
            )
        ]
    given.limits.check("max_candidates", len(grid), "tuning candidates")
    return grid


def next_steps(
    params: TuneParams, best: Candidate, tried: Sequence[Candidate]
) -> list[dict[str, Any]]:
    """Changes to the best settings, past each end of a default grid where the score still rises."""
    if params.C is not None or params.gamma is not None:
        return []
    steps = []
    for name, factor in _STEPS.items():
        fixed = {"kernel", "class_weight", *_STEPS} - {name}
        line = [each for each in tried if all(getattr(each, f) == getattr(best, f) for f in fixed)]
        if len(line) < 2:
            continue
        line.sort(key=lambda each: getattr(each, name))
        for end, neighbour, step in ((line[0], line[1], 1 / factor), (line[-1], line[-2], factor)):
            if end is best and abs(best.score - neighbour.score) > _LEAST_GAIN * abs(best.score):
                steps.append({name: float(f"{getattr(best, name) * step:.12g}")})
    return steps


def _class_weights(given: TrainingInput, params: TuneParams) -> list[Any]:
    if params.class_weight is not None:
        return [params.class_weight]
    rows = given.select(params).training_part()
    sizes = np.bincount(rows.codes, rows.weights)  # just one, where there are no classes
    return ["none", "balanced"] if sizes.max() > _UNEVEN * sizes.min() else [None]


def _gammas(given: TrainingInput, params: TuneParams, kernel: str) -> list[Any]:
    if kernel == "linear":
        return [None]
    if params.gamma is not None or kernel == "poly":  # whose gamma does much the same as C
        return listed(params.gamma) or ["scale"]
    gamma = scale_gamma(given.prepare(params))
    return [gamma * factor for factor in GAMMA_FACTORS]
