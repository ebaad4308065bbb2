"""The kernel SVM, solved in its dual. With β = y α, so that the scores are K β + b:

    maximise  y·β − β·Kβ / 2,  where Σ β = 0 and lower ≤ β ≤ upper

A row's bounds are [0, C] in the positive class and [−C, 0] in the negative. Its residual y − Kβ
is the gradient, and also the bias that would put the row on its margin. At the optimum, no row
whose β can rise has a greater residual than a row whose β can fall; the largest such difference
is the violation.

Time grows with rows times support vectors, so for a linear kernel use `learn.linear`.
"""

from marginline.solvers.kernel.solver import certified, solve_kernel

__all__ = ["certified", "solve_kernel"]
