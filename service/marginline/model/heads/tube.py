"""The head of a regression: the score is the answer."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginline.data import Label
from marginline.model.consistency import require
from marginline.model.heads.head import BaseHead, Output, Predicted, Sides
from marginline.model.rows import Rows
from marginline.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tube(BaseHead):
    task = "regress"

    epsilon: float  # the tube's half-height, in the label's units
    type: Literal["tube"] = "tube"

    @property
    def sides(self) -> list[Sides]:
        return [Sides(None, None)]

    @property
    def outputs(self) -> tuple[Output, ...]:
        return ("value",)

    def decide(self, scores: Floats) -> Ints:
        return np.zeros(len(scores), np.int64)

    def answers(self, predicted: Predicted) -> Floats:
        return predicted.scores

    def truths(self, rows: Rows) -> list[Label]:
        assert rows.values is not None
        return list(rows.values.tolist())

    def margins(self, of_training: list[float | None]) -> list[float | None]:
        return [self.epsilon]

    def name_of(self, separator: int) -> str:
        return str(self.label)

    def check(self) -> None:
        require(self.label is not None and not self.classes, "head", "a label and no classes")
        require(0 <= self.epsilon < np.inf, "head/epsilon", "a finite number, 0 or more")
