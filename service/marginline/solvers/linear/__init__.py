"""The linear SVM, solved exactly and certified. `docs/linear-solver.md` gives the method."""

from marginline.solvers.linear.solver import certify_linear, solve_linear

__all__ = ["certify_linear", "solve_linear"]
