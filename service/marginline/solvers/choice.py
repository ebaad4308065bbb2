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
    return next(solve_path(problem, [1.0], kernel, solver, report))


def solve_path(
    problem: Hinge,
    factors: Sequence[float],
    kernel: Kernel | None,
    solver: Literal["auto", "libsvm"] = "auto",
    report: Report = silent,
) -> Iterator[Solution]:
    """The solution with the costs times each of these rising factors in turn."""
    if problem.balance and kernel is None:
        raise InvalidInput(
            "A linear frontier only parts the rows from the origin, so it would depend on where "
            'each column has its zero and not on what is unusual. Use kernel "rbf".'
        )
    if problem.is_hard and kernel is not None:
        raise InvalidInput("A hard margin needs the linear kernel. Give C a number.")

    is_standard = (problem.origin, problem.unit) == (0, 1)
    standard = problem if is_standard else problem.standardised()
    scaled = (standard.with_costs_times(factor) for factor in factors)
    solutions: Iterator[Solution]
    if solver == "libsvm" and not problem.is_hard:
        solutions = (solve_libsvm(each, kernel) for each in scaled)
    elif kernel is None:
        solutions = solve_linear(standard, factors, report)
    else:
        solutions = solve_kernel(standard, factors, kernel, report)
    for solution in solutions:
        report(1.0, {"duality_gap": solution.certificate.duality_gap})
        yield solution if is_standard else _in_units_of(problem, solution)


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
