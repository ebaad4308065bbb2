"""What a perceptron keeps of its training: its weights and errors, epoch by epoch."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginline.model.consistency import require, require_shape
from marginline.model.scorers import LinearScorer, Scorer
from marginline.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class History:
    """Index 0 of `weights` and `distances` is before training."""

    weights: Floats  # (epochs + 1, units, terms + 1), of the scaled problem, bias last
    distances: Floats  # (epochs + 1, units), to the nearest row; 0 until the rows are separated
    train_error: Floats  # (epochs,)
    validation_error: Floats  # (epochs,), or empty with no validation rows
    kind: Literal["perceptron"] = "perceptron"

    @property
    def epochs(self) -> int:
        return self.train_error.size

    def until(self, epoch: int) -> "History":
        return History(
            self.weights[: epoch + 1],
            self.distances[: epoch + 1],
            self.train_error[:epoch],
            self.validation_error[:epoch],
        )

    def title(self, scorer: Scorer) -> str:
        return "Perceptron"

    def counts(self) -> list[int]:
        return [0] * self.distances.shape[1]

    def margins(self, scorer: Scorer) -> list[float | None]:
        return [distance or None for distance in self.distances[-1].tolist()]

    def margin_levels(self, scorer: Scorer) -> list[float | None]:
        assert isinstance(scorer, LinearScorer)
        return [level or None for level in (self.distances[-1] * scorer.lengths).tolist()]

    def check(self, scorer: Scorer, terms: int, classes: int) -> None:
        epochs, units = self.epochs, len(scorer.biases)
        require(isinstance(scorer, LinearScorer), "scorer", "a linear one for a perceptron")
        require(epochs > 0, "training", "at least one epoch")
        require_shape(self.train_error, (epochs,), "training/train_error")
        measured = self.validation_error.size and epochs
        require_shape(self.validation_error, (measured,), "training/validation_error")
        require_shape(self.weights, (epochs + 1, units, terms + 1), "training/weights")
        require_shape(self.distances, (epochs + 1, units), "training/distances")
        require((self.distances >= 0).all(), "training/distances", "no negative distance")
        every = LinearScorer.unscaled(self.weights, scorer.scaling)
        finite = np.isfinite(every.weights).all() and np.isfinite(every.biases).all()
        require(finite, "training/weights", "finite weights")
