"""The way in: which solver takes a problem, and in what units."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from marginline.errors import InvalidInput
from marginline.numerics.kernels import Kernel
from marginline.solvers.hinge import Hinge
from marginline.solvers.kernel import solve_kernel
from marginline.solvers.libsvm import solve_libsvm
from marginline.solvers.linear import solve_linear
from marginline.solvers.solution import Report, Solution, silent


def solve(
    problem: Hinge,
    kernel: Kernel | None,
    solver: Literal["auto", "libsvm"] = "auto",
    report: Report = silent,
) -> Solution:
    """No `kernel` means the linear one."""
    if problem.balance and kernel is None:
        raise InvalidInput(
            "A linear frontier only parts the rows from the origin, so it would depend on where "
            'each column has its zero and not on what is unusual. Use kernel "rbf".'
        )
    if problem.is_hard and kernel is not None:
        raise InvalidInput("A hard margin needs the linear kernel. Give C a number.")
    if (problem.origin, problem.unit) != (0, 1):
        return _in_units_of(problem, solve(problem.standardised(), kernel, solver, report))

    if solver == "libsvm" and not problem.is_hard:
        solution = solve_libsvm(problem, kernel)
    elif kernel is None:
        solution = solve_linear(problem, report)
    else:
        solution = solve_kernel(problem, kernel, report)
    report(1.0, {"duality_gap": solution.certificate.duality_gap})
    return solution


def _in_units_of(problem: Hinge, standard: Solution) -> Solution:
    origin, unit = problem.origin, problem.unit
    objective = standard.certificate.objective * unit * unit + problem.balance * origin
    return replace(
        standard,
        alpha=standard.alpha * unit,
        coefficients=standard.coefficients * unit,
        weights=None if standard.weights is None else standard.weights * unit,
        bias=standard.bias * unit + origin,
        scores=standard.scores * unit + origin,
        margin_tolerance=standard.margin_tolerance * unit,
        certificate=replace(standard.certificate, objective=objective),
    )


def solve_path(
    problem: Hinge,
    factors: Sequence[float],
    kernel: Kernel | None,
    solver: Literal["auto", "libsvm"] = "auto",
    report: Report = silent,
) -> Iterator[Solution]:
    """The solution with the costs times each of these rising factors in turn."""
    for factor in factors:
        yield solve(replace(problem, costs=problem.costs * factor), kernel, solver, report)
