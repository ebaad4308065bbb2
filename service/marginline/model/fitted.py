"""The model, and the one path from rows to answers behind predictions, metrics and geometry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator

from marginline.data import Table
from marginline.errors import InvalidInput
from marginline.features import Encoded, Encoder, match
from marginline.limits import Limits
from marginline.model.consistency import require, require_shape
from marginline.model.heads import Head
from marginline.model.heads.head import Predicted
from marginline.model.history import History
from marginline.model.rows import Extent, Rows
from marginline.model.scorers import LinearScorer, Scorer
from marginline.model.support import Support
from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Matrix
from marginline.schemas.record import Record

_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Model:
    """The encoder turns columns into terms, the scorer terms into scores, the head scores into
    answers. The other parts affect no prediction."""

    encoder: Encoder
    scorer: Scorer
    head: Head
    training: Annotated[Support | History, Discriminator("kind")]
    sample: Rows  # bounded and stratified; all the rows of a small dataset, or none
    extent: Extent
    record: Record = field(default_factory=Record)
    imported: bool = False
    excess: float | None = None  # of imported weights' objective, as a share of the optimum

    def encode(self, table: Table, limits: Limits) -> Encoded:
        """Every row of a table that is not the training one."""
        found = match(table, self.encoder.columns, self.head.label, self.encoder.source)
        X, warnings = self.encoder.encode_new(table, found.positions, None, limits)
        return Encoded(X, found.warnings + warnings)

    def predict(self, X: Matrix, *, probabilities: bool = True) -> Predicted:
        return predict(self.scorer, self.head, X, probabilities=probabilities)

    def check_room_for_scores(self, rows: int, limits: Limits) -> None:
        limits.check("max_cells", rows * self.head.scores_per_row, "scores")

    @cached_property
    def work_per_row(self) -> int:
        """About how many multiplications one row's answer takes."""
        return self.scorer.work_per_row + self.head.work_per_row

    @cached_property
    def margins(self) -> list[float | None]:
        return self.head.margins(self.training.margins(self.scorer))

    @property
    def margin_levels(self) -> list[float | None]:
        """For each separator, how far the score on its margins is from that on its boundary."""
        return self.head.margins(self.training.margin_levels(self.scorer))

    @property
    def history(self) -> History | None:
        return self.training if isinstance(self.training, History) else None

    @property
    def support(self) -> Support | None:
        return self.training if isinstance(self.training, Support) else None

    def without_rows(self) -> "Model":
        """With only those training rows that it needs to predict."""
        training = self.support.without_rows(self.scorer) if self.support else self.training
        return replace(self, training=training, sample=self.sample.emptied())

    def at_epoch(self, epoch: int) -> "Model":
        """A perceptron as it stood after `epoch` epochs."""
        if self.history is None:
            raise InvalidInput(
                "Only a perceptron has epochs, and this model is an SVM. Drop `epoch`."
            )
        if epoch > (last := self.history.epochs):
            raise InvalidInput(f"`epoch` runs from 0 (before training) to {last} for this model.")
        scorer = LinearScorer.unscaled(self.history.weights[epoch], self.scorer.scaling)
        return replace(self, scorer=scorer, training=self.history.until(epoch))

    @np.errstate(all="ignore")
    def check(self, limits: Limits) -> None:
        """That the parts agree, so that nothing later can trip on them."""
        terms, classes = self.encoder.width, len(self.head.classes)
        limits.check("max_classes", classes, "classes")
        limits.check("max_features", terms, "terms")
        limits.check("max_rows", self.sample.numbers.size, "rows")
        limits.check("max_epochs", self.history.epochs if self.history else 0, "epochs")
        columns = self.encoder.columns
        require(len(set(columns)) == len(columns), "encoder", "distinct features")
        self.head.check()
        require_shape(self.scorer.biases, (len(self.head.sides),), "scorer/biases")
        if scaling := self.scorer.scaling:
            require_shape(scaling.center, (terms,), "scorer/scaling")
        if isinstance(self.scorer, LinearScorer):
            self.encoder.check_room_for_weights(len(self.head.sides), limits)
        self.scorer.check(len(self.head.sides), terms)
        self.training.check(self.scorer, terms, classes)
        self.sample.check("sample", terms, classes)
        self.extent.check(terms)
        require(self.excess is None or 0 <= self.excess < np.inf, "excess", "a share, 0 or more")
        widths = [2 * (margin or 0) for margin in self.margins]
        require(np.isfinite(widths).all(), "scorer", "finite margins")
        self.predict(self.sample.X, probabilities=False)


def predict(scorer: Scorer, head: Head, X: Matrix, *, probabilities: bool = True) -> Predicted:
    def answer(scores: Floats, _: slice) -> Predicted:
        return head.predict(scores, probabilities=probabilities)

    return Predicted._make(in_pieces(scorer, X, answer))


def in_pieces(
    scorer: Scorer, X: Matrix, answer: Callable[[Floats, slice], Sequence[Any]]
) -> Sequence[Any]:
    """The arrays that `answer` makes of the separators' scores, a bounded piece at a time.

    Rows from outside may be large enough to overflow, and are then refused.
    """
    count, piece = X.shape[0], _CELLS_AT_ONCE // scorer.cells_per_row + 1

    @np.errstate(all="ignore")
    def answer_rows(rows: slice) -> Sequence[Any]:
        scores = scorer.scores(X if count <= piece else X[rows])
        if not np.isfinite(scores).all():
            row = rows.start + np.argwhere(~np.isfinite(scores))[0, 0]
            raise InvalidInput(f"Row {row} is too large for its score to be a finite number.")
        return answer(scores, rows)

    if count <= piece:
        return answer_rows(slice(0, count))
    parts = zip(*parallel.each(answer_rows, parallel.slices(count, piece)), strict=True)
    return [None if each[0] is None else np.concatenate(each) for each in parts]
