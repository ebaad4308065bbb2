"""Where a model says that its data lie."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from marginline.data import table_from_arrays
from marginline.learn import fit
from marginline.limits import Limits
from marginline.schemas.params import PerceptronParams


@pytest.mark.parametrize("held_out", [0, 0.5])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_range_is_of_all_the_rows_and_the_mean_of_the_training_rows(form, held_out):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 12)) * (random.random((400, 12)) < 0.5)
    table = replace(table_from_arrays(X, [0, 1] * 200, None, Limits()), block=form(X))
    model = fit(table, PerceptronParams(epochs=1, validation_fraction=held_out), Limits())

    trained_on = model.sample.numbers[~model.sample.held_out]
    assert len(trained_on) == 400 * (1 - held_out)
    np.testing.assert_array_equal(model.extent.minimum, X.min(axis=0))
    np.testing.assert_array_equal(model.extent.maximum, X.max(axis=0))
    np.testing.assert_allclose(model.extent.mean, X[trained_on].mean(axis=0))
