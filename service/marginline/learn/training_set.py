"""From a dataset and a request to the matrix that a learner is given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginline.data import Label, Table, match_class
from marginline.errors import InvalidInput, listing
from marginline.features import Encoder, Scaling
from marginline.learn.labelled import rows_to_test
from marginline.learn.selection import Selection, select
from marginline.limits import Limits
from marginline.model import History, Model, Rows
from marginline.numerics.arrays import Floats, Matrix
from marginline.schemas.params import Params
from marginline.schemas.record import Diagnostic


@dataclass(frozen=True)
class TrainingSet:
    label: str
    classes: tuple[Label, ...]
    encoder: Encoder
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

    def costs(self, params: Params) -> Floats | None:
        """How much each training row counts: its own weight times its class's. None is all 1."""
        if not params.class_weight or params.class_weight == "none":
            return self.weights
        codes = self.train.codes
        by_class = _class_weights(
            params.class_weight, self.classes, np.bincount(codes, self.weights)
        )
        return by_class[codes] if self.weights is None else by_class[codes] * self.weights

    @cached_property
    def X(self) -> Matrix:
        """The training rows as the learner sees them."""
        return self.scaled(self.train.X)


@dataclass(frozen=True)
class TrainingInput:
    """What every step of one job is given."""

    table: Table
    limits: Limits
    validation: Table | None = None
    resumed: Model | None = None

    def select(self, params: Params) -> Selection:
        in_use = self.resumed.encoder.columns if self.resumed else ()
        return select(self.table, params, self.limits, self.validation is None, in_use)

    def prepare(self, params: Params) -> TrainingSet:
        data = self.encode(self.select(params), params)
        if self.validation is None:
            return data
        table = self.table.by_own_names() if self.validation is self.table else self.validation
        rows, warnings = rows_to_test(table, data.label, data.classes, data.encoder, self.limits)
        return replace(data, validation=rows, warnings=data.warnings + _of_validation(warnings))

    def encode(self, selection: Selection, params: Params) -> TrainingSet:
        """Learn the features and the scaling from the selection's training rows alone."""
        table, training = self.table, selection.training_part()
        rows = None if len(training.numbers) == table.rows else training.numbers
        encoder = self._resumed_encoder(selection) or Encoder.learn(
            table, selection.label, selection.features, rows, params.missing, training.weights
        )
        X, warnings = encoder.encode(table, rows, self.limits)
        validation, validation_weights = None, None
        if selection.held_out.any():
            held = selection.take(selection.held_out)
            held_X, more = encoder.encode(table, held.numbers, self.limits)
            validation = Rows(held.numbers, held_X, held.codes, held.held_out)
            validation_weights, warnings = held.weights, warnings + _of_validation(more)
        method = params.scaling
        return TrainingSet(
            selection.label,
            selection.classes,
            encoder,
            None if method == "none" else encoder.scaling(X, method, training.weights),
            Rows(training.numbers, X, training.codes, training.held_out),
            validation,
            training.weights,
            validation_weights,
            self.resumed.history if self.resumed else None,
            self.limits,
            selection.diagnostics,
            selection.warnings + warnings,
        )

    def _resumed_encoder(self, selection: Selection) -> Encoder | None:
        if self.resumed is None:
            return None
        encoder, classes = self.resumed.encoder, self.resumed.head.classes
        if classes != selection.classes or encoder.source.positions.max() >= len(self.table.names):
            raise InvalidInput.at(
                "/resume", "That model was not trained on the dataset that it names."
            )
        return encoder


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


def _of_validation(warnings: list[str]) -> list[str]:
    return [f"In the validation rows: {warning}" for warning in warnings]
