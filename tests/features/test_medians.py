import numpy as np
import pytest

from marginline.features.medians import column_medians


@pytest.mark.parametrize("rows", [1, 2, 4999, 5000, 20_001, 60_000])
def test_medians_are_exact(rows):
    random = np.random.default_rng(rows)
    normal, order = random.normal(size=rows), np.arange(rows)
    X = np.column_stack(
        [
            *random.normal(size=(20, rows)),
            np.sort(normal),
            normal.round(),
            order % 2,
            np.full(rows, 0.1),
            np.where(order % 3 == 1, np.nan, normal),
            np.where(order < 3, normal, np.nan),
            # Each misleads a sample that takes every so many rows.
            *(np.where(order % period, normal, 100 + normal) for period in range(15, 42)),
            *(np.where(order % period, normal, 1e3 * normal) for period in (17, 27, 39)),
        ]
    )
    assert column_medians(X).tolist() == np.nanmedian(X, axis=0).tolist()
    assert column_medians(np.full((rows, 1), np.nan)).tolist() == [0]
