"""The head of a novelty detector: rows beyond the frontier are outliers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from marginline.model.consistency import require
from marginline.model.heads.head import BaseHead, Output, Predicted, Sides
from marginline.model.rows import Rows
from marginline.numerics.arrays import Floats, Ints, Matrix

VERDICTS = ("inlier", "outlier")


@dataclass(frozen=True, eq=False)
class Frontier(BaseHead):
    """Its `label` is that of its dataset, if any, which only an evaluation reads."""

    task = "novelty"

    type: Literal["frontier"] = "frontier"

    @property
    def sides(self) -> list[Sides]:
        return [Sides(0, 1)]

    @property
    def outputs(self) -> tuple[Output, ...]:
        return "label", "score"

    def decide(self, scores: Floats) -> Ints:
        return (scores > 0).astype(np.int64)

    def answers(self, predicted: Predicted) -> list[str]:
        return list(np.array(VERDICTS, object)[predicted.codes])

    def truths(self, rows: Rows) -> list[None]:
        return [None] * len(rows.numbers)

    def shown_as(self, rows: Rows, predict: Callable[[Matrix], Predicted]) -> Ints:
        return predict(rows.X).codes

    def margins(self, of_training: list[float | None]) -> list[float | None]:
        return [None]

    def name_of(self, separator: int) -> str:
        return "inlier against outlier"

    def check(self) -> None:
        require(self.classes == VERDICTS, "head/classes", "inlier and outlier")
