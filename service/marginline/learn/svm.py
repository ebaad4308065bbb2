"""The SVM learner: one hinge problem for each separator, with any kernel."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from marginline.errors import InvalidInput, listing
from marginline.learn.learner import Learnt, report_share
from marginline.learn.tasks import TASKS
from marginline.learn.tasks.task import Posed, Task
from marginline.learn.training_set import TrainingSet
from marginline.model import KernelScorer, LinearScorer, Rows, Scorer, Support
from marginline.model.heads import Head
from marginline.model.support import MAX_LISTED_SUPPORT, ROLES, Members
from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.kernels import Kernel, gamma_for
from marginline.schemas.params import SvmParams
from marginline.schemas.record import Solver
from marginline.solvers.hinge import Hinge
from marginline.solvers.solution import Report, Solution

_WORTH_SPREADING = 10_000  # rows times classes


@dataclass(frozen=True)
class SolvedSeparator:
    index: int
    members: Members  # its indexes are those of training rows
    coefficients: Floats  # of the members
    weights: Floats | None
    bias: float
    solver: Solver
    scores: Floats | None  # of all the training rows, for a kernel and one separator


@dataclass(frozen=True)
class SvmLearner:
    params: SvmParams
    data: TrainingSet

    def pieces(self) -> int:
        size = len(self.data.train.codes) * len(self.data.classes)
        return len(self._head.sides) if size > _WORTH_SPREADING else 1

    def solve(self, share: slice, report: Report) -> list[SolvedSeparator]:
        return [solved for [solved] in self._solve_paths(share, [self.params], report)]

    def learn_family(self, family: Sequence[SvmParams], report: Report) -> list[Learnt]:
        """Each C starts from the solution for the one below it."""
        rising = sorted(family, key=lambda each: each.C)
        solved = list(zip(*self._solve_paths(slice(None), rising, report), strict=True))
        return [self.assemble(solved[rising.index(each)]) for each in family]

    def assemble(self, solved: Sequence[SolvedSeparator]) -> Learnt:
        solved = sorted(solved, key=lambda each: each.index)
        support = support_of(self.data.train, [each.members for each in solved])
        scorer, solver = self._scorer(solved, support), _summed([each.solver for each in solved])
        kernel, scores = self._kernel, solved[0].scores
        resolved = {"task": self._task.name} | self._task.resolved(self.params, self._head)
        resolved |= {"gamma": kernel.gamma} if kernel else {}
        if kernel and kernel.name == "poly":
            resolved |= {"degree": kernel.degree, "coef0": kernel.coef0}
        warnings = _warnings(scorer, self._head)
        train_scores = None if scores is None else scores[:, None]
        return Learnt(scorer, self._head, support, solver, resolved, warnings, train_scores)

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

    def _solve_paths(
        self, share: slice, rising: Sequence[SvmParams], report: Report
    ) -> list[list[SolvedSeparator]]:
        """[separator][C]"""
        indexes, paths = range(len(self._head.sides))[share], []
        for done, index in enumerate(indexes):
            try:
                paths.append(
                    self._solve_path(index, rising, report_share(report, done, len(indexes)))
                )
            except InvalidInput as error:
                if len(self._head.sides) == 1:
                    raise
                detail = f"Classes {self._head.name_of(index)}: {error.detail}"
                raise InvalidInput(detail, error.errors) from None
        return paths

    def _solve_path(
        self, index: int, rising: Sequence[SvmParams], report: Report
    ) -> list[SolvedSeparator]:
        from marginline.solvers.choice import solve_path

        posed = self._task.pose(self.data, self.params, self._head, index)
        problem, factors = posed.problem, [1.0 if each.C == "hard" else each.C for each in rising]
        least, most = (
            factors[0] * float(problem.costs.min()),
            factors[-1] * float(problem.costs.max()),
        )
        if self.params.C != "hard" and not 0 < least <= most < np.inf:
            raise InvalidInput.at("/class_weight", "C times a weight is too large or too small.")
        path, started = [], time.perf_counter()
        for solution in solve_path(problem, factors, self._kernel, self.params.solver, report):
            path.append(self._condensed(index, posed, solution, time.perf_counter() - started))
        return path

    def _condensed(
        self, index: int, posed: Posed, solution: Solution, seconds: float
    ) -> SolvedSeparator:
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
        roles = self._roles(problem, solution, support)
        most = None if self._kernel else MAX_LISTED_SUPPORT
        order = np.argsort(roles != 0, kind="stable")[:most]
        kept = support[order]
        coefficients, indexes = solution.coefficients[kept], kept if rows is None else rows[kept]
        return SolvedSeparator(
            index,
            Members(len(support), indexes, np.abs(coefficients), roles[order]),
            unit * coefficients,
            None if solution.weights is None else unit * solution.weights,
            origin + unit * solution.bias,
            solver,
            # The certificate has just scored every row, and with a kernel that is dear to do again.
            origin + unit * solution.scores if self._kernel and rows is None else None,
        )

    def _roles(self, problem: Hinge, solution: Solution, support: Ints) -> Ints:
        signs, scores = np.sign(solution.coefficients[support]), solution.scores[support]
        uses = support + len(solution.scores) * (signs != problem.signs[support])
        is_on_margin = signs * scores >= problem.targets[uses] - solution.margin_tolerance
        return np.where(
            is_on_margin, ROLES.index("on_margin"), self._task.violations(signs, scores)
        )

    def _scorer(self, solved: Sequence[SolvedSeparator], support: Support) -> Scorer:
        biases, scaling = np.array([each.bias for each in solved]), self.data.scaling
        if self._kernel is None:
            planes = np.column_stack([np.array([each.weights for each in solved]), biases])
            return LinearScorer.unscaled(planes, scaling)
        signed = np.concatenate([each.coefficients for each in solved])
        columns = [each.indexes for each in support.members]
        starts = np.cumsum([0, *map(len, columns)])
        shape = len(solved), len(support.rows.numbers)
        coefficients = csr_array((signed, np.concatenate(columns), starts), shape)
        return KernelScorer(self._kernel, support.rows.X, coefficients, biases, scaling)


def support_of(train: Rows, members: Sequence[Members]) -> Support:
    """From members whose indexes are those of training rows."""
    is_used = np.zeros(len(train.codes), np.bool_)
    is_used[np.concatenate([each.indexes for each in members])] = True
    used, places = np.flatnonzero(is_used), np.cumsum(is_used) - 1
    within = (replace(each, indexes=places[each.indexes]) for each in members)
    return Support(train.take(used) if len(used) else train.emptied(), tuple(within))


def scale_gamma(data: TrainingSet) -> float:
    if (gamma := gamma_for(data.X, data.weights)) is None:
        raise InvalidInput('The features are too large or too small. Set scale to "standard".')
    return gamma


def _summed(solvers: list[Solver]) -> Solver:
    return Solver(
        name=solvers[0].name,
        converged=all(each.converged for each in solvers),
        objective=sum(each.objective or 0.0 for each in solvers),
        duality_gap=max(each.duality_gap or 0.0 for each in solvers),
        iterations=sum(each.iterations for each in solvers),
        seconds=sum(each.seconds for each in solvers),
    )


def _warnings(scorer: Scorer, head: Head) -> list[str]:
    warnings = []
    if isinstance(scorer, LinearScorer) and head.classes and not scorer.lengths.all():
        pairs = [head.name_of(index) for index in np.flatnonzero(scorer.lengths == 0).tolist()]
        warnings.append(
            f"There is no boundary for {listing(pairs)}: the optimum is w = 0, as no line does "
            'better than a constant, so the margin is null. Try kernel "rbf" or class weights.'
        )
    return warnings
