"""With balanced weights and a small C every row is inside the margin, and many biases are optimal.

One at either end of their interval gives every row the same class.
"""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from marginline.data import table_from_arrays
from marginline.learn import fit
from marginline.limits import Limits
from marginline.schemas.params import SvmParams


def best_shifts(signs, scores, costs):
    """The least and the greatest change in the bias that leaves the loss at its lowest."""
    corners = signs - scores
    losses = np.maximum(signs * (corners - corners[:, None]), 0) @ costs
    best = corners[losses <= losses.min() * (1 + 1e-12)]
    return best.min(), best.max()


@pytest.mark.parametrize(("classes", "rows"), [(2, 450), (6, 40)])
@pytest.mark.parametrize(
    ("kernel", "terms"), [("linear", 5), ("linear", 3000), ("rbf", 5), ("poly", 5)]
)
def test_the_bias_is_the_middle_of_its_interval(kernel, terms, classes, rows):
    for seed in range(8):
        random = np.random.default_rng(seed)
        y = np.append(np.arange(classes), random.integers(classes, size=rows))
        X = random.normal(size=(len(y), terms)) + random.normal(size=(classes, terms))[y]
        X *= random.random(X.shape) < 5 / terms
        table = table_from_arrays(X, y.tolist(), None, Limits())
        table = replace(table, block=csr_array(X)) if terms > 1000 else table
        params = SvmParams(
            kernel=kernel, C=10.0 ** -(4 + seed % 2), class_weight="balanced", scale="none"
        )
        model = fit(table, params, Limits())
        assert model.record.solver.converged
        for sides, scores in zip(model.head.sides, model.scorer.scores(X).T, strict=True):
            own = np.isin(y, sides)
            signs = np.where(y[own] == sides.positive, 1, -1)
            least, greatest = best_shifts(signs, scores[own], 1 / np.bincount(y)[y[own]])
            assert least < -0.1
            assert greatest == pytest.approx(-least, abs=1e-3)
