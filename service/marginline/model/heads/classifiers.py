"""The heads that choose a class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marginline.data import Label
from marginline.model.consistency import require
from marginline.model.heads.calibration import Calibration
from marginline.numerics.arrays import Floats, Ints


class Sides(NamedTuple):
    """The classes below and above a separator, as indexes. None is all the other classes."""

    negative: int | None
    positive: int


class Predicted(NamedTuple):
    codes: Ints  # (rows,), indexes into the classes
    scores: Floats  # (rows,) for two classes, else (rows, classes)
    probabilities: Floats | None  # shaped as the scores


@dataclass(frozen=True, eq=False)
class Classifier(ABC):
    label: str
    classes: tuple[Label, ...]
    sigmoid: bool = False  # whether the scores are a perceptron's, and so give probabilities
    calibration: Calibration | None = None

    @property
    @abstractmethod
    def sides(self) -> list[Sides]:
        """Those of each separator."""

    @abstractmethod
    def scores(self, separator_scores: Floats) -> Floats: ...

    def decide(self, scores: Floats) -> Ints:
        """Exact ties go to the earlier class."""
        codes: Ints = scores.argmax(axis=1)
        return codes

    def leads(self, separator_scores: Floats) -> Floats:
        """(classes, rows): each class's score against its nearest rival."""
        leads = np.full((len(self.classes), len(separator_scores)), np.inf)
        for (negative, positive), pair in zip(self.sides, separator_scores.T.copy(), strict=True):
            leads[positive] = np.minimum(leads[positive], pair)
            leads[negative] = np.minimum(leads[negative], -pair)
        return leads

    def predict(self, separator_scores: Floats) -> Predicted:
        scores = np.ascontiguousarray(self.scores(separator_scores))
        return Predicted(self.decide(scores), scores, _outputs(scores) if self.sigmoid else None)

    def surface_values(self, scores: Floats) -> Floats:
        """(rows,): the top score, or with a sigmoid the top output."""
        top: Floats = scores if scores.ndim == 1 else scores.max(axis=1)
        return _outputs(top) if self.sigmoid else top

    def name_of(self, separator: int) -> str:
        negative, positive = self.sides[separator]
        if negative is None:
            return f"{self.classes[positive]} against the rest"
        return f"{self.classes[negative]} against {self.classes[positive]}"

    def labels(self, codes: Ints) -> NDArray[Any] | list[Label]:
        """An array if NumPy holds the classes exactly, as that is quicker to write out."""
        labels: NDArray[Any] = self._class_array[codes]
        return labels.tolist() if labels.dtype == object else labels

    def check(self) -> None:
        classes: tuple[Any, ...] = self.classes
        is_binary = isinstance(self, Binary)
        require(len(classes) == 2 if is_binary else len(classes) > 2, "head", "another type")
        require(len(set(map(type, classes))) == 1, "head/classes", "labels of one type")
        require(list(classes) == sorted(set(classes)), "head/classes", "distinct labels, sorted")
        if self.calibration:
            self.calibration.check(len(self.sides))

    @cached_property
    def _class_array(self) -> NDArray[Any]:
        array = np.array(self.classes)
        exact = array.dtype.kind != "U" and type(array[0].item()) is type(self.classes[0])
        return array if exact else np.array(self.classes, dtype=object)


@dataclass(frozen=True, eq=False)
class Binary(Classifier):
    threshold: float = 0.0  # a row is positive when its score is above this
    type: Literal["binary"] = "binary"

    @property
    def sides(self) -> list[Sides]:
        return [Sides(0, 1)]

    def scores(self, separator_scores: Floats) -> Floats:
        return separator_scores[:, 0]

    def decide(self, scores: Floats) -> Ints:
        return (scores > self.threshold).astype(np.int64)


@dataclass(frozen=True, eq=False)
class OneAgainstOne(Classifier):
    type: Literal["one_against_one"] = "one_against_one"

    @cached_property
    def sides(self) -> list[Sides]:
        return [Sides(*pair) for pair in combinations(range(len(self.classes)), 2)]

    def scores(self, separator_scores: Floats) -> Floats:
        """A class's votes, plus less than a third of a vote from its summed scores."""
        negative, positive = np.triu_indices(len(self.classes), 1)
        identity = np.eye(len(self.classes))
        sides = identity[positive] - identity[negative]
        votes = (separator_scores > 0) @ sides + np.bincount(negative, minlength=len(identity))
        sums = separator_scores @ sides
        scores: Floats = votes + sums / (3 * (np.abs(sums) + 1))
        return scores


@dataclass(frozen=True, eq=False)
class OneAgainstRest(Classifier):
    type: Literal["one_against_rest"] = "one_against_rest"

    @cached_property
    def sides(self) -> list[Sides]:
        return [Sides(None, code) for code in range(len(self.classes))]

    def scores(self, separator_scores: Floats) -> Floats:
        return separator_scores

    def leads(self, separator_scores: Floats) -> Floats:
        units = separator_scores.T.copy()
        second, top = np.full((2, len(separator_scores)), -np.inf)
        for unit in units:
            second, top = np.maximum(second, np.minimum(top, unit)), np.maximum(top, unit)
        leads: Floats = units - np.where(units == top, second, top)
        return leads


def _outputs(scores: Floats) -> Floats:
    """The sigmoid, normalised if there is a score for each class."""
    log_outputs: Floats = -np.logaddexp(0, -scores)
    if scores.ndim == 1:
        return np.exp(log_outputs)
    outputs: Floats = np.exp(log_outputs - log_outputs.max(axis=1, keepdims=True))
    outputs /= outputs.sum(axis=1, keepdims=True)
    return outputs
