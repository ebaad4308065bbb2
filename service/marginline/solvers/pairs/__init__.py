"""Many small classifiers at once: one for each pair of groups of rows."""

from marginline.solvers.pairs.solver import PairSolutions, method_for, solve_pairs

__all__ = ["PairSolutions", "method_for", "solve_pairs"]
