"""With balanced weights and a small C every row is inside the margin, and many biases are optimal.

One at either end of their interval gives every row the same class.
"""

import numpy as np
import pytest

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


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("kernel", "terms"), [("linear", 5), ("linear", 250), ("rbf", 5), ("poly", 5)]
)
def test_the_bias_is_the_middle_of_its_interval(kernel, terms, classes):
    for seed in range(8):
        random = np.random.default_rng(seed)
        y = random.choice(classes, 450, p=random.dirichlet(np.full(classes, 8)))
        X = (
            random.normal(size=(450, terms)) + random.normal(size=(classes, terms))[y]
        ) / terms**0.5
        params = SvmParams(
            kernel=kernel, C=10.0 ** -(3 + seed % 3), class_weight="balanced", scale="none"
        )
        model = fit(table_from_arrays(X, y.tolist(), None, Limits()), params, Limits())
        assert model.record.solver.converged
        for sides, scores in zip(model.head.sides, model.scorer.scores(X).T, strict=True):
            own = np.isin(y, sides)
            signs = np.where(y[own] == sides.positive, 1, -1)
            least, greatest = best_shifts(signs, scores[own], 1 / np.bincount(y)[y[own]])
            assert least < -0.1
            assert greatest == pytest.approx(-least, abs=1e-3)
