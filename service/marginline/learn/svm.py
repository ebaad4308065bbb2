"""The SVM learner: one hinge problem for each separator, with any kernel."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from scipy.sparse import csr_array

from marginline.errors import InvalidInput, listing
from marginline.learn.learner import Learnt, report_share
from marginline.learn.pairs import method_for_pairs, solve_together
from marginline.learn.separators import Separators, Vectors, support_of
from marginline.learn.tasks import TASKS
from marginline.learn.tasks.task import Posed, Task
from marginline.learn.training_set import TrainingSet
from marginline.model import KernelScorer, LinearScorer, Scorer, Support
from marginline.model.heads import Head
from marginline.model.support import MAX_LISTED_SUPPORT
from marginline.numerics.arrays import Floats, Ints, Matrix, dense, is_sparse
from marginline.numerics.kernels import Kernel, gamma_for
from marginline.schemas.params import SvmParams
from marginline.schemas.record import Solver
from marginline.solvers.hinge import Hinge
from marginline.solvers.solution import Report, Solution, SolverName

# In rows times classes. Small pairs that are solved together use the spare cores without it.
_WORTH_SPREADING, _WORTH_SPREADING_TOGETHER = 10_000, 2_000_000
_MOST_SPARSE_SHARE = 0.3  # of the weights


@dataclass(frozen=True)
class SvmLearner:
    params: SvmParams
    data: TrainingSet

    def __post_init__(self) -> None:
        if self.params.kernel == "linear":
            self.data.encoder.check_room_for_weights(len(self._head.sides), self.data.limits)

    def pieces(self) -> int:
        size = len(self.data.train.codes) * len(self.data.classes)
        least = _WORTH_SPREADING_TOGETHER if self._pairs_method else _WORTH_SPREADING
        return len(self._head.sides) if size > least else 1

    def solve(self, share: slice, report: Report) -> list[Separators]:
        return [part for [part] in self._solve_paths(share, [self.params], report)]

    def learn_family(self, family: Sequence[SvmParams], report: Report) -> list[Learnt]:
        """Each C starts from the solution for the one below it."""
        rising = sorted(family, key=lambda each: each.C)
        solved = list(zip(*self._solve_paths(slice(None), rising, report), strict=True))
        return [self.assemble(solved[rising.index(each)]) for each in family]

    def assemble(self, solved: Sequence[Separators]) -> Learnt:
        whole = Separators.joined(solved)
        alpha = np.abs(whole.vectors.coefficients)
        support = support_of(self.data.train, whole.counts, whole.vectors, alpha)
        scorer, kernel = self._scorer(whole, support), self._kernel
        resolved = {"task": self._task.name} | self._task.resolved(self.params, self._head)
        resolved |= {"gamma": kernel.gamma} if kernel else {}
        if kernel and kernel.name == "poly":
            resolved |= {"degree": kernel.degree, "coef0": kernel.coef0}
        warnings = _warnings(scorer, self._head)
        train_scores = None if whole.scores is None else whole.scores[:, None]
        return Learnt(scorer, self._head, support, whole.solver, resolved, warnings, train_scores)

    @property
    def _task(self) -> Task:
        return TASKS[self.data.task]

    @cached_property
    def _head(self) -> Head:
        head: Head = self._task.head(self.data, self.params)
        return head

    @cached_property
    def _kernel(self) -> Kernel | None:
        params = self.params
        if params.kernel == "linear":
            return None
        gamma = params.gamma if isinstance(params.gamma, float) else scale_gamma(self.data)
        if params.gamma is None:
            gamma = self._task.default_gamma(self.data, params, gamma)
        return Kernel(params.kernel, gamma, params.degree or 3, params.coef0 or 0.0)

    @cached_property
    def _pairs_method(self) -> SolverName | None:
        return method_for_pairs(self.data, self.params)

    def _solve_paths(
        self, share: slice, rising: Sequence[SvmParams], report: Report
    ) -> list[list[Separators]]:
        """[part][C]"""
        indexes, paths = np.arange(len(self._head.sides))[share], []
        factors = [1.0 if each.C == "hard" else each.C for each in rising]
        if method := self._pairs_method:
            given = self.data, self.params, self._kernel, factors, self._head, indexes
            together = solve_together(method, *given)
            if len((last := together[-1]).indexes):
                paths.append(together)
                report(len(last.indexes) / len(indexes), {"duality_gap": last.solver.duality_gap})
                indexes = np.setdiff1d(indexes, last.indexes, assume_unique=True)
        for done, index in enumerate(indexes.tolist()):
            try:
                paths.append(
                    self._solve_path(index, factors, report_share(report, done, len(indexes)))
                )
            except InvalidInput as error:
                if len(self._head.sides) == 1:
                    raise
                detail = f"Classes {self._head.name_of(index)}: {error.detail}"
                raise InvalidInput(detail, error.errors) from None
        return paths

    def _solve_path(self, index: int, factors: Sequence[float], report: Report) -> list[Separators]:
        from marginline.solvers.choice import solve_path

        posed = self._task.pose(self.data, self.params, self._head, index)
        costs = posed.problem.costs
        least, most = factors[0] * float(costs.min()), factors[-1] * float(costs.max())
        if self.params.C != "hard" and not 0 < least <= most < np.inf:
            raise InvalidInput.at("/class_weight", "C times a weight is too large or too small.")
        path, started = [], time.perf_counter()
        for each in solve_path(posed.problem, factors, self._kernel, self.params.solver, report):
            path.append(self._condensed(index, posed, each, time.perf_counter() - started))
        return path

    def _condensed(
        self, index: int, posed: Posed, solution: Solution, seconds: float
    ) -> Separators:
        problem, rows, origin, unit = self._task.placed(posed, solution)
        solver = Solver(
            name=solution.name,
            iterations=solution.iterations,
            seconds=seconds,
            **vars(solution.certificate),
        )
        if self._kernel and not self._kernel.is_convex:  # a small gap then proves nothing
            solver = solver.model_copy(update={"converged": False})
        support = np.flatnonzero(solution.coefficients != 0)  # flags are scanned sooner than floats
        vectors = Vectors(
            np.full(len(support), index),
            support if rows is None else rows[support],
            self._roles(problem, solution, support),
            solution.coefficients[support],
        )
        return Separators(
            np.array([index]),
            None if solution.weights is None else self._as_row(unit * solution.weights),
            np.array([origin + unit * solution.bias]),
            np.array([len(support)]),
            Vectors.joined([vectors], None if self._kernel else MAX_LISTED_SUPPORT),
            solver,
            unit,
            # The certificate has just scored every row, and with a kernel that is dear to do again.
            origin + unit * solution.scores if self._kernel and rows is None else None,
        )

    def _as_row(self, weights: Floats) -> Matrix:
        """Of sparse rows, a pair of classes has only the terms of its own."""
        if len(self._head.sides) == 1 or not is_sparse(self.data.X):
            return weights[None]
        terms = np.flatnonzero(weights != 0).astype(np.int32)
        starts = np.array([0, len(terms)], np.int32)
        return csr_array((weights[terms], terms, starts), (1, len(weights)))

    def _roles(self, problem: Hinge, solution: Solution, support: Ints) -> Ints:
        signs, scores = np.sign(solution.coefficients[support]), solution.scores[support]
        uses = support + len(solution.scores) * (signs != problem.signs[support])
        is_on_margin = signs * scores >= problem.targets[uses] - solution.margin_tolerance
        return self._task.roles(signs, scores, is_on_margin)

    def _scorer(self, solved: Separators, support: Support) -> Scorer:
        scaling, members = self.data.scaling, support.members
        if self._kernel is None:
            assert solved.weights is not None
            is_full = solved.weights.size > _MOST_SPARSE_SHARE * prod(solved.weights.shape)
            weights = dense(solved.weights) if is_full else solved.weights
            return LinearScorer.from_scaled(weights, solved.biases, scaling)
        signed = solved.unit * solved.vectors.coefficients
        shape = len(solved.biases), len(support.rows.numbers)
        # SciPy may sort the columns in place, and the members must keep their order.
        coefficients = csr_array((signed, members.indexes.copy(), members.starts), shape)
        return KernelScorer(self._kernel, support.rows.X, coefficients, solved.biases, scaling)


def scale_gamma(data: TrainingSet) -> float:
    if (gamma := gamma_for(data.X, data.weights)) is None:
        raise InvalidInput('The features are too large or too small. Set scale to "standard".')
    return gamma


def _warnings(scorer: Scorer, head: Head) -> list[str]:
    warnings = []
    if isinstance(scorer, LinearScorer) and head.classes and not scorer.lengths.all():
        pairs = [head.name_of(index) for index in np.flatnonzero(scorer.lengths == 0).tolist()]
        warnings.append(
            f"There is no boundary for {listing(pairs)}: the optimum is w = 0, as no line does "
            'better than a constant, so the margin is null. Try kernel "rbf" or class weights.'
        )
    return warnings
