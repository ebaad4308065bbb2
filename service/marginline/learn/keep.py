"""What every model keeps of its data: a sample, the extent, and the record of the fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse

from marginline.errors import InvalidInput
from marginline.learn import split
from marginline.learn.metrics import measure
from marginline.learn.problem import Problem
from marginline.model import Extent, Model, Rows
from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Ints, Matrix, is_sparse
from marginline.numerics.compiled import compiled, frozen
from marginline.numerics.statistics import extremes, row_slices
from marginline.schemas.params import Params
from marginline.schemas.record import Accuracy, Metrics, Record, Solver

MAX_SAMPLE_ROWS = 2000
MIN_SAMPLE_ROWS = 200
SAMPLE_CELLS = 1_000_000


def model_of(problem: Problem, seed: int, **learnt: Any) -> Model:
    """A model of this problem, given the fields that its learner found."""
    parts = [problem.train, *([problem.validation] if problem.validation else [])]
    with np.errstate(all="ignore"):
        extent = _extent([part.X for part in parts])
        model = Model(
            label=problem.label,
            classes=problem.classes,
            encoder=problem.encoder,
            scaling=problem.scaling,
            sample=_sample(parts, seed),
            extent=extent,
            **learnt,
        )
        widths = [2 * (margin or 0) for margin in model.margins]
        results = [
            extent.mean,
            extent.maximum - extent.minimum,
            model.biases,
            model.weights,
            widths,
        ]
    if not all(np.isfinite(each).all() for each in results if each is not None):
        raise InvalidInput(
            "In these units the model overflows double precision. Bring the features nearer to 1."
        )
    return model


def recorded(
    model: Model,
    problem: Problem,
    params: Params,
    resolved: dict[str, Any],
    solver: Solver,
    train: Accuracy,
    warnings: list[str],
) -> Model:
    settings = params.model_dump() | {
        "label": problem.label,
        "scale": params.scaling,
        "validation_fraction": params.held_out,
    }
    validation = measure(model, problem.validation) if problem.validation else None
    record = Record(
        params=settings | resolved,
        metrics=Metrics(train=train, validation=validation),
        solver=solver,
        warnings=problem.warnings + warnings,
    )
    return replace(model, record=record.noting(*problem.diagnostics))


def take(rows: Rows, chosen: Ints) -> Rows:
    return Rows(rows.numbers[chosen], rows.X[chosen], rows.codes[chosen], rows.held_out[chosen])


def _sample(parts: list[Rows], seed: int) -> Rows:
    cells_a_row = max(parts[0].X.size // len(parts[0].codes), 1)
    size = min(max(SAMPLE_CELLS // cells_a_row, MIN_SAMPLE_ROWS), MAX_SAMPLE_ROWS)
    drawn = split.sample(np.concatenate([part.codes for part in parts]), size, seed)
    pieces = [
        take(part, np.flatnonzero(mask))
        for part, mask in zip(parts, np.split(drawn, [len(parts[0].codes)]), strict=False)
    ]
    matrices = [piece.X for piece in pieces]
    joined = Rows(
        np.concatenate([piece.numbers for piece in pieces]),
        scipy.sparse.vstack([scipy.sparse.csr_array(X) for X in matrices], "csr")
        if any(map(is_sparse, matrices))
        else np.concatenate(matrices),
        np.concatenate([piece.codes for piece in pieces]),
        np.concatenate([piece.held_out for piece in pieces]),
    )
    return take(joined, np.argsort(joined.numbers, kind="stable"))


def _extent(matrices: list[Matrix]) -> Extent:
    means, lows, highs = zip(*map(_column_summary, matrices), strict=True)
    return Extent(means[0], np.min(lows, axis=0), np.max(highs, axis=0))


def _column_summary(X: Matrix) -> tuple[Floats, Floats, Floats]:
    if is_sparse(X):
        return X.mean(axis=0), *extremes(X)
    X = frozen(X)
    scans = np.array(parallel.each(lambda rows: _scan(X[rows], X[0]), row_slices(*X.shape)))
    return X[0] + scans[:, 0].sum(axis=0) / len(X), scans[:, 1].min(axis=0), scans[:, 2].max(axis=0)


@compiled
def _scan(X: Floats, first: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's sum of differences from `first`, minimum and maximum, in one pass."""
    total, low, high = np.zeros(len(first)), first.copy(), first.copy()
    for row in range(X.shape[0]):
        for column in range(X.shape[1]):
            value = X[row, column]
            total[column] += value - first[column]
            low[column] = min(low[column], value)
            high[column] = max(high[column], value)
    return total, low, high
