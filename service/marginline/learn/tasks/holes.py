"""A kernel wide enough that a frontier has no holes.

With few features and the usual gamma, the optimum scores the whole inside of a cloud nearly level
with its frontier, and rows at the very centre come out as outliers.
"""

import numpy as np

from marginline.numerics.arrays import Flags, Floats, Matrix, dense
from marginline.numerics.kernels import Kernel
from marginline.solvers.hinge import Hinge

_MOST_TERMS = 30  # beyond which every row of a cloud lies near its outside
_SAMPLE, _NEIGHBOURS, _HALVINGS = 400, 15, 5
# How far inside is safe for the whole table too, as a share of the score of a row far away.
_LEAST_DEPTH = 0.06


def gamma_without_holes(X: Matrix, weights: Floats, nu: float, usual: float) -> float:
    """The usual gamma, halved until the crowded rows of a sample lie well inside the frontier."""
    from marginline.solvers.choice import solve

    if X.shape[1] > _MOST_TERMS or X.shape[0] <= 2 * _NEIGHBOURS:
        return usual
    sample = np.sort(np.random.default_rng(0).permutation(X.shape[0])[:_SAMPLE])
    rows = dense(X[sample])
    problem, crowded = Hinge.novelty(rows, nu, weights[sample]), _crowded(rows, nu)
    depths: dict[float, float] = {}
    for gamma in (usual / 2.0**times for times in range(_HALVINGS + 1)):
        solution = solve(problem, Kernel("rbf", gamma))
        depths[gamma] = np.median(solution.scores[crowded]) / abs(solution.bias)
        if depths[gamma] >= _LEAST_DEPTH:
            break
    return max(depths, key=depths.__getitem__)


def _crowded(rows: Floats, nu: float) -> Flags:
    """The half of the inliers whose neighbours are nearest."""
    from scipy.spatial import KDTree

    reach = KDTree(rows).query(rows, [_NEIGHBOURS])[0][:, 0]
    crowded: Flags = reach <= np.quantile(reach, (1 - nu) / 2)
    return crowded
