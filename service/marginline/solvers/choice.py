"""Which solver takes a problem."""

from typing import Literal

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
    X, signs, costs = problem.X, problem.signs, problem.costs
    if costs is not None and solver == "libsvm":
        return solve_libsvm(X, signs, costs, kernel, report)
    if costs is not None and kernel is not None:
        return solve_kernel(X, signs, costs, kernel, report)
    return solve_linear(X, signs, costs, report)
