"""Two classes, given as plain arrays, through each solver."""

from marginline.solvers.choice import solve
from marginline.solvers.hinge import Hinge
from marginline.solvers.solution import silent


def solve_linear(X, signs, costs, report=silent):
    return solve(Hinge.classification(X, signs, costs), None, "auto", report)


def solve_kernel(X, signs, costs, kernel, report=silent):
    return solve(Hinge.classification(X, signs, costs), kernel, "auto", report)


def solve_libsvm(X, signs, costs, kernel):
    return solve(Hinge.classification(X, signs, costs), kernel, "libsvm")
