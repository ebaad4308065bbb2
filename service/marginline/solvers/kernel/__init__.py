"""The problem of `hinge.py` with a kernel, solved in its dual. With β = s α, scores are K β + b:

    maximise  (s t)·β − β·Kβ / 2,  where Σ β = B and lower ≤ β ≤ upper

The bounds are [0, c] where s is +1, and [−c, 0] where it is −1. A row's residual s t − Kβ is the
gradient, and also the bias that would put the row on its margin. At the optimum, no row whose β
can rise has a greater residual than a row whose β can fall; the largest such difference is the
violation.

Time grows with rows times support vectors, so the linear kernel has a solver of its own.
"""

from marginline.solvers.kernel.solver import certified, solve_kernel

__all__ = ["certified", "solve_kernel"]
