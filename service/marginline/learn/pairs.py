"""The separators of many classes, solved together where each is a small problem."""

import time
from collections.abc import Sequence

import numpy as np

from marginline.learn.separators import Separators, Vectors
from marginline.learn.tasks import TASKS
from marginline.learn.training_set import TrainingSet
from marginline.model.heads import Head
from marginline.model.support import MAX_LISTED_SUPPORT
from marginline.numerics.arrays import Ints
from marginline.numerics.kernels import Kernel
from marginline.schemas.params import SvmParams
from marginline.schemas.record import Solver
from marginline.solvers.solution import SolverName


def method_for_pairs(data: TrainingSet, params: SvmParams) -> SolverName | None:
    if len(data.classes) <= 2 or params.C == "hard" or params.solver != "auto":
        return None
    from marginline.solvers.pairs import method_for

    return method_for(data.X, len(data.classes), params.kernel)


def solve_together(
    method: SolverName,
    data: TrainingSet,
    params: SvmParams,
    kernel: Kernel | None,
    factors: Sequence[float],
    head: Head,
    indexes: Ints,
) -> list[Separators]:
    """For each C, those of these separators that were certified at all of them."""
    from marginline.solvers.pairs import solve_pairs

    started, costs = time.perf_counter(), data.costs(params)
    costs = np.ones(len(data.train.codes)) if costs is None else costs
    pairs = head.side_codes[indexes]
    path = []
    for found in solve_pairs(method, data.X, costs, data.by_class, pairs, factors, kernel):
        signs = np.sign(found.coefficients)
        roles = TASKS[data.task].roles(signs, found.scores, found.is_on_margin)
        vectors = Vectors(indexes[found.owners], found.rows, roles, found.coefficients)
        solver = Solver(
            name=method,
            converged=True,
            objective=found.objectives.sum(),
            duality_gap=found.gaps.max(initial=0.0),
            iterations=found.steps.sum(),
            seconds=time.perf_counter() - started,
        )
        path.append(
            Separators(
                indexes[found.pairs],
                None if kernel else found.weights,
                found.biases,
                np.bincount(found.owners, minlength=len(pairs))[found.pairs],
                Vectors.joined([vectors], None if kernel else MAX_LISTED_SUPPORT),
                solver,
            )
        )
    return path
