"""From what was learnt to a whole model, with a sample of its data and the record of its fit."""

import numpy as np
import scipy.sparse

from marginline.errors import InvalidInput
from marginline.features import Encoder
from marginline.features.numbers import Numbers
from marginline.learn import metrics, split
from marginline.learn.learner import Learnt
from marginline.learn.training_set import TrainingSet
from marginline.model import Extent, Model, Rows
from marginline.numerics.arrays import Matrix, is_sparse
from marginline.schemas.params import Params
from marginline.schemas.record import Accuracy, Metrics, Record

MAX_SAMPLE_ROWS = 2000
MIN_SAMPLE_ROWS = 200
SAMPLE_CELLS = 1_000_000


@np.errstate(all="ignore")
def model_of(data: TrainingSet, params: Params, learnt: Learnt) -> Model:
    parts = [data.train, *([data.validation] if data.validation else [])]
    extent = _extent(data.encoder, [part.X for part in parts])
    widths = [2 * (margin or 0) for margin in learnt.training.margins(learnt.scorer)]
    results = widths, learnt.scorer.biases, extent.mean, extent.maximum - extent.minimum
    if not all(np.isfinite(each).all() for each in results):
        raise InvalidInput(
            "In these units the model overflows double precision. Bring the features nearer to 1."
        )
    sample, record = _sample(parts, params.seed), _record(data, params, learnt)
    return Model(data.encoder, learnt.scorer, learnt.head, learnt.training, sample, extent, record)


def _record(data: TrainingSet, params: Params, learnt: Learnt) -> Record:
    scorer, head = learnt.scorer, learnt.head
    train = metrics.measure(scorer, head, data.train, learnt.train_scores)
    validation = metrics.measure(scorer, head, data.validation) if data.validation else None
    defaults = {
        "label": data.label,
        "scale": params.scaling,
        "validation_fraction": params.held_out,
    }
    guessing = _guessing(train) if learnt.training.kind == "perceptron" else []
    record = Record(
        params=params.model_dump() | defaults | learnt.resolved,
        metrics=Metrics(train=train, validation=validation),
        solver=learnt.solver,
        warnings=data.warnings + learnt.warnings + guessing,
    )
    return record.noting(*data.diagnostics)


def _guessing(train: Accuracy) -> list[str]:
    largest = max(map(sum, train.confusion_matrix)) / train.rows
    if train.accuracy > largest:
        return []
    return [
        f"The perceptron does no better than always choosing the largest class ({largest:.0%} of "
        'the training rows). Try scale "standard", another learning_rate, or an SVM with a kernel.'
    ]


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
    matrices = [piece.X for piece in pieces]
    joined = Rows(
        np.concatenate([piece.numbers for piece in pieces]),
        scipy.sparse.vstack([scipy.sparse.csr_array(X) for X in matrices], "csr")
        if any(map(is_sparse, matrices))
        else np.concatenate(matrices),
        np.concatenate([piece.codes for piece in pieces]),
        np.concatenate([piece.held_out for piece in pieces]),
    )
    return joined.take(np.argsort(joined.numbers, kind="stable"))


def _extent(encoder: Encoder, matrices: list[Matrix]) -> Extent:
    from marginline.numerics.scan import means_and_extremes, sparse_means

    match encoder.features, matrices:
        case [Numbers() as numbers], [X] if is_sparse(X):  # their extremes are known, and shared
            return Extent(sparse_means(X), numbers.lows, numbers.highs)
    means, lows, highs = zip(*map(means_and_extremes, matrices), strict=True)
    return Extent(means[0], np.min(lows, axis=0), np.max(highs, axis=0))
