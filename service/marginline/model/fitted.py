"""The model, and the one scoring path behind predictions, metrics and geometry."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from marginline.data import Label, Table
from marginline.errors import InvalidInput
from marginline.features import Encoded, Encoder, Scaling, match
from marginline.limits import Limits
from marginline.model.parts import Extent, History, Rows, Separator
from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.numerics.kernels import Expansion, Kernel
from marginline.schemas.record import Record

_VALUES_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Model:
    """Every method takes rows over the encoder's terms, in the user's units."""

    kind: Literal["svm", "perceptron"]
    label: str
    classes: tuple[Label, ...]
    encoder: Encoder
    scaling: Scaling | None
    separators: tuple[Separator, ...]
    weights: Floats | None  # (separators, terms), in the user's units; None with a kernel
    biases: Floats  # (separators,)
    kernel: Kernel | None  # None for a linear model
    support: Rows | None  # every separator's support vectors; None for a perceptron
    sample: Rows  # bounded and stratified; all the rows of a small dataset
    extent: Extent
    history: History | None
    record: Record = field(default_factory=Record)

    def encode(self, table: Table, limits: Limits) -> Encoded:
        """Every row of a table that is not the training one."""
        found = match(table, self.encoder.columns, self.label, self.encoder.source)
        X, warnings = self.encoder.encode_new(table, found.positions, None, limits)
        return Encoded(X, found.warnings + warnings)

    def separator_scores(self, X: Matrix) -> Floats:
        """(rows, separators): 0 on a boundary, and ±1 on an SVM's margins."""
        if self.weights is not None:
            scores: Floats = X @ self.weights.T
            return scores + self.biases
        return self.expansion.scores(self._scaled(X)) + self.biases

    def scores(self, X: Matrix) -> Floats:
        """(rows,) for two classes, else (rows, classes)."""
        piece = self._rows_at_once
        if X.shape[0] <= piece:
            return self.class_scores(self.separator_scores(X))
        pieces = parallel.slices(X.shape[0], piece)
        scores: Floats = np.concatenate(parallel.each(lambda rows: self.scores(X[rows]), pieces))
        return scores

    @np.errstate(all="ignore")
    def finite_scores(self, X: Matrix) -> Floats:
        """As `scores`, for rows from outside, which may be large enough to overflow."""
        scores = self.scores(X)
        if not np.isfinite(scores).all():
            row = np.argwhere(~np.isfinite(scores))[0, 0]
            raise InvalidInput(f"Row {row} is too large for its score to be a finite number.")
        return scores

    def class_scores(self, separator_scores: Floats) -> Floats:
        if len(self.classes) == 2:
            return separator_scores[:, 0]
        if self.kind == "perceptron":
            return separator_scores
        return vote(separator_scores, len(self.classes))

    @staticmethod
    def decide(scores: Floats) -> Ints:
        """The class index for each row of `scores`. Exact ties go to the earlier class."""
        return (scores > 0).astype(np.int64) if scores.ndim == 1 else scores.argmax(axis=1)

    def labels(self, codes: Ints) -> NDArray[Any] | list[Label]:
        """An array if NumPy holds the classes exactly, as that is quicker to write out."""
        labels: NDArray[Any] = self._class_array[codes]
        return labels.tolist() if labels.dtype == object else labels

    @staticmethod
    def probabilities(scores: Floats) -> Floats:
        """A perceptron's outputs: the sigmoid, normalised if there are more than two classes."""
        log_outputs: Floats = -np.logaddexp(0, -scores)
        if scores.ndim == 1:
            return np.exp(log_outputs)
        outputs: Floats = np.exp(log_outputs - log_outputs.max(axis=1, keepdims=True))
        outputs /= outputs.sum(axis=1, keepdims=True)
        return outputs

    @cached_property
    def work_per_row(self) -> int:
        """About how many multiplications one row's scores take."""
        terms, separators = len(self.encoder.terms), len(self.separators)
        votes = separators * len(self.classes)
        if self.kernel is None or self.support is None:
            return terms * separators + votes
        return len(self.support.codes) * (terms + len(self.classes) + 10) + votes

    @cached_property
    def margins(self) -> tuple[float | None, ...]:
        """For each separator, the distance from its boundary to its margin lines, if it has one."""
        if self.history is not None:
            return tuple(float(margin) or None for margin in self.history.margins[-1])
        if self.weights is None:
            return (None,) * len(self.separators)
        return tuple(1 / float(norm) if norm else None for norm in lengths(self.weights))

    def at_epoch(self, epoch: int) -> "Model":
        """A perceptron as it stood after `epoch` epochs."""
        assert self.history is not None
        run = self.history
        weights, biases = in_user_units(run.weights[epoch], self.scaling)
        history = History(
            run.weights[: epoch + 1],
            run.margins[: epoch + 1],
            run.train_error[:epoch],
            run.validation_error[:epoch],
        )
        return replace(self, weights=weights, biases=biases, history=history)

    @cached_property
    def expansion(self) -> Expansion:
        assert self.kernel is not None
        assert self.support is not None
        codes = self.support.codes
        signed = [
            np.where(codes[each.members] == each.positive, each.alpha, -each.alpha)
            for each in self.separators
        ]
        members = [each.members for each in self.separators]
        starts = np.cumsum([0, *map(len, members)])
        coefficients = csc_array(
            (np.concatenate(signed), np.concatenate(members), starts),
            shape=(len(codes), len(members)),
        )
        return Expansion(self.kernel, self._scaled(self.support.X), coefficients)

    @cached_property
    def _rows_at_once(self) -> int:
        """Bounds the pair scores, and the copy that scaling makes, which may be dense."""
        copied = min(len(self.encoder.terms), 2048) // 16 if self.kernel else 0
        return _VALUES_AT_ONCE // (len(self.separators) + copied) + 1

    @cached_property
    def _class_array(self) -> NDArray[Any]:
        array = np.array(self.classes)
        exact = array.dtype.kind != "U" and type(array[0].item()) is type(self.classes[0])
        return array if exact else np.array(self.classes, dtype=object)

    def _scaled(self, X: Matrix) -> Matrix:
        return self.scaling.apply(X) if self.scaling else X


def vote(pair_scores: Floats, classes: int) -> Floats:
    """One against one: a class's votes, plus less than a third of a vote from its summed scores."""
    negative, positive = np.triu_indices(classes, 1)
    identity = np.eye(classes)
    sides = identity[positive] - identity[negative]
    votes = (pair_scores > 0) @ sides + np.bincount(negative, minlength=classes)
    sums = pair_scores @ sides
    scores: Floats = votes + sums / (3 * (np.abs(sums) + 1))
    return scores


def in_user_units(scaled: Floats, scaling: Scaling | None) -> tuple[Floats, Floats]:
    """The weights and biases that score raw rows as `scaled` (bias last) scores scaled ones."""
    weights, biases = scaled[..., :-1], scaled[..., -1]
    if scaling is None:
        return np.ascontiguousarray(weights), np.ascontiguousarray(biases)
    weights = weights / scaling.scale
    return weights, biases - weights @ scaling.center


def lengths(weights: Floats) -> Floats:
    """Euclidean lengths along the last axis, safe from underflow in extreme units."""
    result: Floats = np.hypot.reduce(weights, axis=-1, initial=0.0)
    return result
