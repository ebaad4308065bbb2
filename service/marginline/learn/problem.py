"""From a table and a request to the matrix that a learner is given."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marginline.data import Label, Table, match_class
from marginline.errors import InvalidInput, listing
from marginline.features import Encoder, Scaling, choose_features, complete_rows
from marginline.features.selection import why_left_out
from marginline.features.unfit import Reason
from marginline.learn import split
from marginline.learn.labelled import labelled, rows_to_test
from marginline.limits import Limits
from marginline.model import Model, Rows
from marginline.numerics.arrays import Flags, Floats, Ints, Matrix
from marginline.schemas.params import Params
from marginline.schemas.record import Diagnostic, Fix


@dataclass(frozen=True)
class Selection:
    """Which of a table's rows and columns take part."""

    label: str
    classes: tuple[Label, ...]
    features: Ints  # columns of the table
    numbers: Ints  # rows of the table
    codes: Ints  # their classes
    held_out: Flags
    diagnostics: list[Diagnostic]
    warnings: list[str]

    def training_part(self) -> "Selection":
        kept = ~self.held_out
        numbers, codes, held_out = self.numbers[kept], self.codes[kept], self.held_out[kept]
        return replace(self, numbers=numbers, codes=codes, held_out=held_out)


@dataclass(frozen=True)
class Problem:
    label: str
    classes: tuple[Label, ...]
    encoder: Encoder
    scaling: Scaling | None
    train: Rows
    validation: Rows | None
    class_weights: Floats | None
    diagnostics: list[Diagnostic]
    warnings: list[str]

    def scaled(self, X: Matrix) -> Matrix:
        return self.scaling.apply(X) if self.scaling else X

    @cached_property
    def X(self) -> Matrix:
        """The training rows as the learner sees them."""
        return self.scaled(self.train.X)


def prepare(
    table: Table,
    params: Params,
    limits: Limits,
    validation: Table | None,
    resumed: Model | None = None,
) -> Problem:
    """A `resumed` model keeps the features that it has."""
    in_use = resumed.encoder.columns if resumed else ()
    selection = select(table, params, limits, split_off=validation is None, in_use=in_use)
    problem = encode(table, selection, params, limits, resumed)
    if validation is None:
        return problem
    rows, warnings = rows_to_test(
        validation, problem.label, problem.classes, problem.encoder, limits
    )
    return replace(problem, validation=rows, warnings=problem.warnings + _of_validation(warnings))


def select(
    table: Table,
    params: Params,
    limits: Limits,
    *,
    split_off: bool = True,
    in_use: tuple[str, ...] = (),
) -> Selection:
    labels = table.labels(params.label, limits)
    features, left_out, unused = choose_features(
        table, labels, params.features, in_use or params.include or (), params.exclude or ()
    )
    diagnostics = [_left_out(reason, names, params) for reason, names in left_out.items()]
    usable, unlabelled = labelled(labels.codes)
    warnings = [*unused, *unlabelled]
    if params.missing == "drop":
        complete = complete_rows(table, features)
        if dropped := np.count_nonzero(usable & ~complete):
            warnings.append(f"Rows with a missing value were left out: {dropped:,}.")
        usable &= complete

    numbers = np.flatnonzero(usable)
    codes = labels.codes if len(numbers) == table.rows else labels.codes[numbers]
    present = np.bincount(codes, minlength=len(labels.classes)) > 0
    classes = tuple(label for label, kept in zip(labels.classes, present, strict=True) if kept)
    if len(classes) < 2:
        cause = f"Training needs two classes, but in the usable rows {labels.name!r} has"
        raise InvalidInput(" ".join([f"{cause} {listing(classes)}.", *warnings]))
    if not present.all():
        codes = (np.cumsum(present) - 1)[codes]
    if len(classes) > max(10, len(codes) / 2):
        warnings.append(
            f"The label {labels.name!r} has {len(classes)} classes in {len(codes)} rows, as a "
            "measurement or an id would. To predict another column, name it with `label`."
        )

    fraction = params.held_out if split_off else 0.0
    held_out = split.hold_out(codes, fraction, params.seed)
    if fraction and not held_out.any():
        warnings.append("There are too few rows to hold any out, so all were used for training.")
    return Selection(
        labels.name, classes, features, numbers, codes, held_out, diagnostics, warnings
    )


def encode(
    table: Table, selection: Selection, params: Params, limits: Limits, resumed: Model | None = None
) -> Problem:
    """Learn categories, medians and scaling from the selection's training rows alone."""
    held_out = selection.held_out
    training = selection.training_part() if held_out.any() else selection
    rows = None if len(training.numbers) == table.rows else training.numbers
    if resumed is None:
        encoder = Encoder.learn(table, selection.label, selection.features, rows, params.missing)
    elif (encoder := resumed.encoder).source.positions.max() >= len(table.names):
        raise InvalidInput.at("/resume", "That model was not trained on the dataset that it names.")
    X, warnings = encoder.encode(table, rows, limits)
    validation = None
    if held_out.any():
        numbers = selection.numbers[held_out]
        held, more = encoder.encode(table, numbers, limits)
        validation = Rows(numbers, held, selection.codes[held_out], held_out[held_out])
        warnings += _of_validation(more)
    method = params.scaling
    return Problem(
        selection.label,
        selection.classes,
        encoder,
        None if method == "none" else encoder.scaling(X, method),
        Rows(training.numbers, X, training.codes, training.held_out),
        validation,
        _class_weights(params, selection.classes, training.codes),
        selection.diagnostics,
        selection.warnings + warnings,
    )


def _left_out(reason: Reason, names: list[str], params: Params) -> Diagnostic:
    fix = Fix(route=params.route, fields={"include": [*(params.include or ()), *names]})
    return Diagnostic(code=reason, detail=why_left_out(reason, names), columns=names, fix=fix)


def _class_weights(params: Params, classes: tuple[Label, ...], codes: Ints) -> Floats | None:
    if not params.class_weight or params.class_weight == "none":
        return None
    if params.class_weight == "balanced":
        return len(codes) / (len(classes) * np.bincount(codes))
    weights = np.ones(len(classes))
    for text, weight in params.class_weight.items():
        code = match_class(classes, text)
        if code is None:
            raise InvalidInput.at(
                "/class_weight", f"There is no class {text!r}. The classes are {listing(classes)}."
            )
        weights[code] = weight
    return weights


def _of_validation(warnings: list[str]) -> list[str]:
    return [f"In the validation rows: {warning}" for warning in warnings]
