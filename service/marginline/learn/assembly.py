"""From what was learnt to a whole model, with a sample of its data and the record of its fit."""

from collections.abc import Sequence

import numpy as np

from marginline.errors import InvalidInput
from marginline.features import Encoder
from marginline.features.numbers import Numbers
from marginline.learn import split
from marginline.learn.learner import Fitted
from marginline.learn.scored import Scored, pooled
from marginline.learn.tasks import TASKS, foreign_settings
from marginline.model import Extent, Model, Rows
from marginline.numerics.arrays import is_sparse, stacked
from marginline.schemas.record import Metrics, Record, Tuning

MAX_SAMPLE_ROWS = 2000
MIN_SAMPLE_ROWS = 200
SAMPLE_CELLS = 1_000_000


@np.errstate(all="ignore")
def model_of(fitted: Fitted, folds: Sequence[Scored], tuning: Tuning | None) -> Model:
    data, params, learnt = fitted.data, fitted.params, fitted.learnt
    parts = [data.train, *([data.validation] if data.validation else [])]
    extent = _extent(data.encoder, data.train, data.validation)
    widths = [2 * (margin or 0) for margin in learnt.training.margins(learnt.scorer)]
    results = widths, learnt.scorer.biases, extent.mean, extent.maximum - extent.minimum
    if not all(np.isfinite(each).all() for each in results):
        raise InvalidInput(
            "In these units the model overflows double precision. Bring the features nearer to 1."
        )
    task = TASKS[data.task]
    out_of_fold, validation = pooled(folds) if folds else None, None
    if data.validation:
        validation = task.score_held_out(
            learnt.scorer, learnt.head, data.validation, data.validation_weights
        )
    head = task.adjusted(learnt.head, params, out_of_fold, validation)
    figures = Metrics(
        train=task.figures(head, fitted.scored),
        validation=validation and task.held_out_figures(head, validation),
        cross_validation=out_of_fold and task.held_out_figures(head, out_of_fold),
    )
    record = _record(fitted, figures, tuning, len(folds))
    sample = _sample(parts, params.seed)
    return Model(data.encoder, learnt.scorer, head, learnt.training, sample, extent, record)


def _record(fitted: Fitted, figures: Metrics, tuning: Tuning | None, scored_folds: int) -> Record:
    data, params, learnt = fitted.data, fitted.params, fitted.learnt
    defaults = {
        "label": data.label,
        "scale": data.scale,
        "validation_fraction": params.held_out,
        "folds": params.fold_count,
    }
    warnings = data.warnings + learnt.warnings
    if skipped := (params.fold_count or 0) - scored_folds:
        warnings.append(
            f"{skipped} of the folds were not scored: their training rows lack a class."
        )
    record = Record(
        params=params.model_dump(exclude=foreign_settings(data.task)) | defaults | learnt.resolved,
        metrics=figures,
        solver=learnt.solver,
        tuning=tuning,
        warnings=warnings,
    )
    return record.noting(*data.diagnostics, *fitted.diagnostics)


def _sample(parts: list[Rows], seed: int) -> Rows:
    cells_a_row = max(parts[0].X.size // len(parts[0].codes), 1)
    size = min(max(SAMPLE_CELLS // cells_a_row, MIN_SAMPLE_ROWS), MAX_SAMPLE_ROWS)
    drawn = split.sample(np.concatenate([part.codes for part in parts]), size, seed)
    pieces = [
        part.take(np.flatnonzero(mask))
        for part, mask in zip(parts, np.split(drawn, [len(parts[0].codes)]), strict=False)
    ]
    if len(pieces) == 1:
        return pieces[0]
    joined = Rows(
        np.concatenate([piece.numbers for piece in pieces]),
        stacked([piece.X for piece in pieces]),
        np.concatenate([piece.codes for piece in pieces]),
        np.concatenate([piece.held_out for piece in pieces]),
        None if pieces[0].values is None else np.concatenate([piece.values for piece in pieces]),
    )
    return joined.take(np.argsort(joined.numbers, kind="stable"))


def _extent(encoder: Encoder, train: Rows, validation: Rows | None) -> Extent:
    from marginline.numerics.scan import means_and_extremes, sparse_means

    match encoder.features:
        case [Numbers() as numbers] if is_sparse(train.X):  # their extremes are known, and shared
            mean, low, high = sparse_means(train.X), numbers.lows, numbers.highs
        case _:
            mean, low, high = means_and_extremes(train.X)
    if validation:
        _, held_low, held_high = means_and_extremes(validation.X)
        low, high = np.minimum(low, held_low), np.maximum(high, held_high)
    return Extent(mean, low, high)
