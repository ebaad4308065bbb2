"""Many small classifiers at once: one for each pair of groups of rows."""

from marginline.solvers.pairs.solver import PairSolutions, are_small, solve_pairs

__all__ = ["PairSolutions", "are_small", "solve_pairs"]
