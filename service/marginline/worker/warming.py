"""Small fits that load the solvers, or on the first start compile them, before anyone waits."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from marginline.data import Table, generate, table_from_arrays, table_from_records
from marginline.learn import fit
from marginline.limits import Limits
from marginline.numerics.arrays import dense
from marginline.schemas.params import Params, PerceptronParams, SvmParams, TuneParams


def warm() -> Iterator[None]:
    """Real work is taken at each `yield`."""
    limits = Limits()
    for table, params in _fits(limits):
        fit(table, params, limits)
        yield


def _fits(limits: Limits) -> Iterator[tuple[Table, Params]]:
    """One for each path through compiled code, the commonest first."""
    small, large = (generate("moons", rows, None, None, limits) for rows in (1000, 6000))
    yield small, SvmParams()
    yield small, PerceptronParams(epochs=1)
    yield small, SvmParams(kernel="rbf", validation_fraction=0.2)
    codes = np.arange(1000) % 25  # enough classes for their votes to be counted in a loop
    many = table_from_arrays(small.block + codes[:, None], codes.tolist(), None, limits)
    yield many, SvmParams()
    yield many, SvmParams(kernel="rbf")
    yield large, SvmParams()  # enough rows for a working set, which has steps of its own
    yield replace(large, block=csr_array(large.block.clip(0))), SvmParams(C=1.0)
    yield generate("curve", 6000, None, None, limits), SvmParams()
    yield generate("curve", 1000, None, None, limits), SvmParams(kernel="rbf")

    random = np.random.default_rng(0)
    wide = random.normal(size=(300, 250)) / 16
    table = table_from_arrays(wide, (wide[:, 0] > 0).tolist(), None, limits)
    yield table, SvmParams(C=1.0)
    yield table, TuneParams(kernel="rbf", C=[1.0, 2.0], gamma=1.0, folds=2)
    long = random.normal(size=(3000, 130))  # enough for a start in single precision
    yield table_from_arrays(long, (long[:, 0] > 0).tolist(), None, limits), SvmParams(kernel="rbf")
    scattered = csr_array(random.random((500, 1500)) < 0.01, dtype=np.float64)
    table = table_from_arrays(scattered.toarray(), [0, 1] * 250, None, limits)
    yield replace(table, block=scattered), SvmParams(C=1.0)
    yield replace(table, block=scattered), PerceptronParams(epochs=1, scale="none")
    for block in (wide, scattered):  # pairs of classes that are too wide for the active-set method
        codes = np.arange(block.shape[0]) % 3
        table = table_from_arrays(dense(block), codes.tolist(), None, limits)
        yield replace(table, block=block), SvmParams(C=1.0)
    yield replace(table, block=scattered), SvmParams(kernel="rbf")
    records = [{"a": row % 7, "b": f"c{row % 700}", "y": row % 3 > 0} for row in range(1500)]
    yield table_from_records(records, limits), SvmParams(C=1.0)
