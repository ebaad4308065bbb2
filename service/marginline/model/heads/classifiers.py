"""The heads that choose a class."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from marginline.data import Label
from marginline.model.consistency import require, require_indexes
from marginline.model.heads.calibration import Calibration
from marginline.model.heads.head import BaseHead, Output, Predicted, Sides
from marginline.model.heads.probabilities import coupled, logistic, normalised, with_label_on_top
from marginline.model.rows import Rows
from marginline.numerics.arrays import Floats, Ints

# With more classes and scores than these, a compiled loop totals them sooner than a product can.
_FEW_CLASSES, _FEW_SCORES = 20, 1 << 17
_LARGEST_SCORE = 1e300  # so that no sum overflows


@dataclass(frozen=True, eq=False)
class Classifier(BaseHead):
    task = "classify"

    sigmoid: bool = False  # whether the scores are a sigmoid perceptron's, and so log odds
    calibration: Calibration | None = None

    @abstractmethod
    def probabilities(self, separator_scores: Floats, codes: Ints) -> Floats:
        """Shaped as the scores, and never at odds with the classes that were decided."""

    @property
    def outputs(self) -> tuple[Output, ...]:
        has_probabilities = self.sigmoid or self.calibration is not None
        return ("label", "score", "probability") if has_probabilities else ("label", "score")

    def decide(self, scores: Floats) -> Ints:
        """Exact ties go to the earlier class."""
        codes: Ints = scores.argmax(axis=1)
        return codes

    def predict(self, separator_scores: Floats, *, probabilities: bool = True) -> Predicted:
        codes, scores, _ = super().predict(separator_scores)
        if probabilities and self.has_probabilities:
            return Predicted(codes, scores, self.probabilities(separator_scores, codes))
        return Predicted(codes, scores, None)

    def surface_values(self, scores: Floats) -> Floats:
        """(rows,): the top score, or with a sigmoid the top output."""
        top: Floats = scores if scores.ndim == 1 else scores.max(axis=1)
        return logistic(top) if self.sigmoid else top

    def name_of(self, separator: int) -> str:
        negative, positive = self.sides[separator]
        assert positive is not None
        if negative is None:
            return f"{self.classes[positive]} against the rest"
        return f"{self.classes[negative]} against {self.classes[positive]}"

    def answers(self, predicted: Predicted) -> NDArray[Any] | list[Label]:
        """An array if NumPy holds the classes exactly, as that is quicker to write out."""
        labels: NDArray[Any] = self._class_array[predicted.codes]
        return labels.tolist() if labels.dtype == object else labels

    def truths(self, rows: Rows) -> list[Label]:
        return [self.classes[code] for code in rows.codes.tolist()]

    def check(self) -> None:
        require(self.label is not None, "head/label", "a name")
        classes: tuple[Any, ...] = self.classes
        is_binary = isinstance(self, Binary)
        require(len(classes) == 2 if is_binary else len(classes) > 2, "head", "another type")
        require(len(set(map(type, classes))) == 1, "head/classes", "labels of one type")
        require(list(classes) == sorted(set(classes)), "head/classes", "distinct labels, sorted")
        if self.calibration:
            self.calibration.check(len(self.sides))

    def _log_odds(self, separator_scores: Floats) -> Floats:
        """Of each separator's positive side. A perceptron's scores are that already."""
        return self.calibration.log_odds(separator_scores) if self.calibration else separator_scores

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

    def decide(self, scores: Floats) -> Ints:
        return (scores > self.threshold).astype(np.int64)

    def probabilities(self, separator_scores: Floats, codes: Ints) -> Floats:
        """The sigmoid rounds unequal scores alike, so each row is held on its label's side."""
        chances, bar = logistic(self._log_odds(separator_scores))[:, 0], self.threshold_probability
        return np.where(codes, np.maximum(chances, np.nextafter(bar, 1)), np.minimum(chances, bar))

    @cached_property
    def threshold_probability(self) -> float:
        """Short of 0 and 1, which leaves room for the rows on either side."""
        chance = logistic(self._log_odds(np.array([self.threshold])))
        return float(chance.clip(np.finfo(float).tiny, np.nextafter(1, 0))[0])

    @property
    def decision_level(self) -> float:
        return self.threshold

    def check(self) -> None:
        super().check()
        require(np.isfinite(self.threshold), "head/threshold", "a finite number")


@dataclass(frozen=True, eq=False)
class OneAgainstOne(Classifier):
    # If given, a tie goes to the class in the earliest place, as in LIBSVM; else to summed scores.
    places: Ints | None = None
    type: Literal["one_against_one"] = "one_against_one"

    @cached_property
    def sides(self) -> list[Sides]:
        return [Sides(*pair) for pair in combinations(range(len(self.classes)), 2)]

    @cached_property
    def signs(self) -> Floats:
        """(separators, classes): 1 for the class above a separator, and -1 for the one below."""
        negative, positive = self.side_codes.T
        identity = np.eye(len(self.classes))
        signs: Floats = identity[positive] - identity[negative]
        return signs

    @cached_property
    def _pairs_by_class(self) -> tuple[Ints, Floats]:
        """The separators of each class in turn, and the class's sign in each."""
        classes, pairs = np.nonzero(self.signs.T)
        return pairs, self.signs[pairs, classes]

    def scores(self, separator_scores: Floats) -> Floats:
        if len(self.classes) > _FEW_CLASSES and separator_scores.size > _FEW_SCORES:
            from marginline.numerics.votes import signed_totals

            rows = np.ascontiguousarray(separator_scores)
            above, sums = signed_totals(rows, len(self.classes), _LARGEST_SCORE)
        else:
            bounded = separator_scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)
            above, sums = (separator_scores > 0) @ self.signs, bounded @ self.signs
        scores: Floats = self.tally(above, sums)
        return scores

    def tally(self, above_zero: Any, sums: Any) -> Any:
        """A class's votes, plus less than a third of a vote that settles ties.

        It takes the products of `signs` with which scores are above 0, and with the scores. It is
        plain arithmetic, so that exports can run it on symbols in place of arrays.
        """
        # With no score above 0, each class beats all the later ones.
        votes = above_zero + np.arange(len(self.classes) - 1.0, -1, -1)
        share = sums / ((abs(sums) + 1) * 3)
        if self.places is not None:
            share = (share + -1.0 * self.places) / (3 * len(self.classes))
        return votes + share

    def leads(self, separator_scores: Floats) -> Floats:
        pairs, signs = self._pairs_by_class
        own = separator_scores.T[pairs] * signs[:, None]
        leads: Floats = own.reshape(len(self.classes), len(self.classes) - 1, -1).min(axis=1)
        return leads

    def check(self) -> None:
        super().check()
        if self.places is not None:
            require_indexes(self.places, len(self.classes), len(self.classes), "head/places")

    def probabilities(self, separator_scores: Floats, codes: Ints) -> Floats:
        chances = coupled(self._log_odds(separator_scores), len(self.classes))
        return with_label_on_top(chances, codes)

    @property
    def work_per_row(self) -> int:
        classes = len(self.classes)
        coupling = (classes + 100) * classes**2 if self.has_probabilities else 0
        return super().work_per_row + coupling


@dataclass(frozen=True, eq=False)
class OneAgainstRest(Classifier):
    type: Literal["one_against_rest"] = "one_against_rest"

    @cached_property
    def sides(self) -> list[Sides]:
        return [Sides(None, code) for code in range(len(self.classes))]

    def scores(self, separator_scores: Floats) -> Floats:
        return separator_scores

    def probabilities(self, separator_scores: Floats, codes: Ints) -> Floats:
        return with_label_on_top(normalised(self._log_odds(separator_scores)), codes)

    def leads(self, separator_scores: Floats) -> Floats:
        units = separator_scores.T.copy()
        second, top = np.full((2, len(separator_scores)), -np.inf)
        for unit in units:
            second, top = np.maximum(second, np.minimum(top, unit)), np.maximum(top, unit)
        leads: Floats = units - np.where(units == top, second, top)
        return leads
