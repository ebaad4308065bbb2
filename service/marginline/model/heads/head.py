"""What every head does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from marginline.data import Label
from marginline.model.rows import Rows
from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.schemas.params import TaskName

Output: TypeAlias = Literal["label", "value", "score", "probability"]


class Sides(NamedTuple):
    """The classes below and above a separator, as indexes.

    None below is all the other classes. A regression's separator has None on both sides.
    """

    negative: int | None
    positive: int | None


class Predicted(NamedTuple):
    codes: Ints  # (rows,), indexes into the classes; all 0 where there are none
    scores: Floats  # (rows,) for one separator, else (rows, classes)
    probabilities: Floats | None  # shaped as the scores


@dataclass(frozen=True, eq=False)
class BaseHead(ABC):
    task: ClassVar[TaskName]

    label: str | None
    classes: tuple[Label, ...]

    @property
    @abstractmethod
    def sides(self) -> list[Sides]:
        """Those of each separator."""

    @property
    @abstractmethod
    def outputs(self) -> tuple[Output, ...]:
        """What a prediction gives for each row."""

    @abstractmethod
    def decide(self, scores: Floats) -> Ints: ...

    @abstractmethod
    def answers(self, predicted: Predicted) -> Any:
        """The first of the outputs: each row's label or value."""

    @abstractmethod
    def truths(self, rows: Rows) -> list[Label] | list[None]:
        """Each row's own label."""

    @abstractmethod
    def name_of(self, separator: int) -> str: ...

    @abstractmethod
    def check(self) -> None: ...

    @cached_property
    def side_codes(self) -> Ints:
        """(separators, 2): the `sides`, with -1 for None."""
        return np.array([[-1 if code is None else code for code in each] for each in self.sides])

    @property
    def has_probabilities(self) -> bool:
        return "probability" in self.outputs

    @property
    def scores_per_row(self) -> int:
        return max(len(self.classes), 1)

    @property
    def work_per_row(self) -> int:
        """About how many multiplications take as long as one row's answer, given its scores."""
        return (len(self.sides) + (250 if self.has_probabilities else 50)) * self.scores_per_row

    def scores(self, separator_scores: Floats) -> Floats:
        return separator_scores[:, 0]

    def predict(self, separator_scores: Floats, *, probabilities: bool = True) -> Predicted:
        scores = np.ascontiguousarray(self.scores(separator_scores))
        return Predicted(self.decide(scores), scores, None)

    @property
    def decision_level(self) -> float:
        """The score at which a separator changes sides."""
        return 0.0

    def leads(self, separator_scores: Floats) -> Floats:
        """(classes, rows): each class's score against its nearest rival."""
        lead = separator_scores[:, 0]
        return np.array([-lead, lead])

    def surface_values(self, scores: Floats) -> Floats:
        """(rows,)"""
        return scores

    def shown_as(self, rows: Rows, predict: Callable[[Matrix], Predicted]) -> Ints:
        """The class under which a picture shows each row."""
        return rows.codes

    def margins(self, of_training: list[float | None]) -> list[float | None]:
        """Each separator's, given what they would be between two classes."""
        return of_training

    def results(self, predicted: Predicted) -> dict[Output, Any]:
        """Each of the outputs, for every row."""
        others = {"score": predicted.scores, "probability": predicted.probabilities}
        first, *rest = self.outputs
        return {first: self.answers(predicted)} | {name: others[name] for name in rest}
