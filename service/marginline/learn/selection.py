"""Which of a table's rows and columns take part in a fit, and on which side of a split."""

from dataclasses import dataclass, replace

import numpy as np

from marginline.data import Label, Table
from marginline.errors import InvalidInput, listing
from marginline.features import choose_features, complete_rows
from marginline.features.selection import why_left_out
from marginline.features.unfit import Reason
from marginline.learn import roles, split
from marginline.learn.labelled import labelled
from marginline.learn.tasks import choose_task
from marginline.learn.tasks.task import Task
from marginline.limits import Limits
from marginline.numerics.arrays import Flags, Floats, Ints
from marginline.schemas.params import Params
from marginline.schemas.record import Diagnostic, Fix


@dataclass(frozen=True)
class Selection:
    task: Task
    label: str | None
    classes: tuple[Label, ...]
    features: Ints  # columns of the table
    numbers: Ints  # rows of the table; the arrays below have an entry for each
    codes: Ints  # their classes, or all 0
    values: Floats | None  # their labels, in a regression
    weights: Floats | None
    groups: Ints | None
    times: Floats | None
    held_out: Flags
    diagnostics: list[Diagnostic]
    warnings: list[str]

    def training_part(self) -> "Selection":
        return self.take(~self.held_out) if self.held_out.any() else self

    def take(self, rows: Flags) -> "Selection":
        names = ("numbers", "codes", "values", "weights", "groups", "times", "held_out")
        arrays = {name: getattr(self, name) for name in names}
        return replace(self, **{name: a[rows] for name, a in arrays.items() if a is not None})

    def holding_out(self, fraction: float, seed: int) -> "Selection":
        if self.times is not None:
            return replace(self, held_out=split.latest(self.times, fraction))
        strata, units = split.strata(self.codes, self.groups)
        return replace(self, held_out=split.hold_out(strata, fraction, seed)[units])

    def fold(self, fold: int, count: int, seed: int) -> "Selection":
        """With that fold held out. Under `time`, later rows take no part."""
        if self.times is not None:
            folds = split.folds_in_time(self.times, count)
            return replace(self, held_out=folds == fold).take(folds <= fold)
        strata, units = split.strata(self.codes, self.groups)
        what = "rows" if self.groups is None else "groups"
        return replace(self, held_out=split.folds(strata, count, seed, what)[units] == fold)

    def untrained_classes(self) -> list[Label]:
        counts = np.bincount(self.codes[~self.held_out], minlength=len(self.classes))
        return [label for label, count in zip(self.classes, counts, strict=False) if not count]


def select(
    table: Table, params: Params, limits: Limits, split_off: bool, in_use: tuple[str, ...]
) -> Selection:
    """Columns `in_use` are those of a resumed model, which keeps them."""
    task = choose_task(table, params, limits)
    labels = task.labels(table, params, limits)
    features, left_out, unused = choose_features(
        table,
        labels,
        params.features,
        in_use or params.include or (),
        params.exclude or (),
        roles.reserved(table.index, params, labels.name),
    )
    usable, unlabelled = labelled(labels.codes)
    warnings = [*unused, *unlabelled]
    if params.missing == "drop":
        complete = complete_rows(table, features)
        if dropped := np.count_nonzero(usable & ~complete):
            warnings.append(f"Rows with a missing value were left out: {dropped:,}.")
        usable &= complete

    numbers, weights = roles.weighted_rows(table, params.weight, np.flatnonzero(usable))
    codes = labels.codes if len(numbers) == table.rows else labels.codes[numbers]
    classes = labels.classes
    if classes:
        classes, codes = _classes_present(labels.name, classes, codes, warnings)
    if len(numbers) < 2:
        cause = f"Training needs two rows, and there are {len(numbers)} that it can use."
        raise InvalidInput(" ".join([cause, *warnings]))
    if params.threshold and len(classes) > 2:
        detail = f"A threshold parts two classes, and {labels.name!r} has {len(classes)}."
        raise InvalidInput.at("/threshold", detail)
    selection = Selection(
        task,
        labels.name,
        classes,
        features,
        numbers,
        codes,
        None if labels.values is None else labels.values[numbers],
        weights,
        roles.groups(table, params.group, numbers),
        roles.times(table, params.time, numbers),
        np.zeros(len(numbers), np.bool_),
        [_left_out(reason, names, params) for reason, names in left_out.items()],
        warnings,
    )
    return _split(selection, params) if split_off and params.held_out else selection


def _classes_present(
    label: str | None, classes: tuple[Label, ...], codes: Ints, warnings: list[str]
) -> tuple[tuple[Label, ...], Ints]:
    present = np.bincount(codes, minlength=len(classes)) > 0
    classes = tuple(each for each, kept in zip(classes, present, strict=True) if kept)
    if len(classes) < 2:
        cause = f"Training needs two classes, but in the usable rows {label!r} has"
        raise InvalidInput(" ".join([f"{cause} {listing(classes)}.", *warnings]))
    if len(classes) > max(10, len(codes) / 2):
        warnings.append(
            f"The label {label!r} has {len(classes)} classes in {len(codes)} rows, as a "
            "measurement or an id would. To predict it as a number, give /svm/fit the task "
            '"regress". To predict another column, name it with `label`.'
        )
    return classes, codes if present.all() else (np.cumsum(present) - 1)[codes]


def _split(selection: Selection, params: Params) -> Selection:
    selection = selection.holding_out(params.held_out, params.seed)
    if untrained := selection.untrained_classes():
        raise InvalidInput.at(
            "/validation_fraction",
            f"The rows that are held out would take every row of {listing(untrained)} with them. "
            "Hold out fewer, or none.",
        )
    if not selection.held_out.any():
        selection.warnings.append(
            "There are too few rows to hold any out, so all were used for training."
        )
    return selection


def _left_out(reason: Reason, names: list[str], params: Params) -> Diagnostic:
    fix = Fix(route=params.route, fields={"include": [*(params.include or ()), *names]})
    return Diagnostic(code=reason, detail=why_left_out(reason, names), columns=names, fix=fix)
