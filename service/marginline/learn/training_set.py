"""The rows that a learner is given, as a matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginline.data import Label, match_class
from marginline.errors import InvalidInput, listing
from marginline.features import Encoder, Scaling
from marginline.learn import split
from marginline.limits import Limits
from marginline.model import History, Rows
from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.schemas.params import Params, Scale, TaskName
from marginline.schemas.record import Diagnostic


@dataclass(frozen=True)
class TrainingSet:
    task: TaskName
    label: str | None
    classes: tuple[Label, ...]
    encoder: Encoder
    scale: Scale
    scaling: Scaling | None
    train: Rows
    validation: Rows | None
    weights: Floats | None  # of the training rows
    validation_weights: Floats | None
    earlier: History | None  # of the model that is being resumed
    limits: Limits
    diagnostics: list[Diagnostic]
    warnings: list[str]

    def scaled(self, X: Matrix) -> Matrix:
        return self.scaling.apply(X) if self.scaling else X

    def costs(self, params: Params, rows: Ints | None = None) -> Floats | None:
        """How much each training row counts: its own weight times its class's. None is all 1."""
        chosen = slice(None) if rows is None else rows
        weights = None if self.weights is None else self.weights[chosen]
        if not params.class_weight or params.class_weight == "none":
            return weights
        by_class = _class_weights(params.class_weight, self.classes, self._class_sizes)
        costs: Floats = by_class[self.train.codes[chosen]]
        return costs if weights is None else costs * weights

    @cached_property
    def _class_sizes(self) -> NDArray[Any]:
        return np.bincount(self.train.codes, self.weights)

    @cached_property
    def by_class(self) -> list[Ints]:
        return split.by_class(self.train.codes)

    @cached_property
    def X(self) -> Matrix:
        """The training rows as the learner sees them."""
        return self.scaled(self.train.X)


def _class_weights(
    given: str | dict[str, float], classes: tuple[Label, ...], sizes: NDArray[Any]
) -> Floats:
    if isinstance(given, str):  # balanced
        return np.asarray(sizes.sum() / (len(classes) * sizes))
    weights = np.ones(len(classes))
    for text, weight in given.items():
        code = match_class(classes, text)
        if code is None:
            raise InvalidInput.at(
                "/class_weight", f"There is no class {text!r}. The classes are {listing(classes)}."
            )
        weights[code] = weight
    return weights
