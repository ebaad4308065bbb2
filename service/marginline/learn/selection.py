"""Which of a table's rows and columns take part in a fit."""

from dataclasses import dataclass, replace

import numpy as np

from marginline.data import Label, Table
from marginline.errors import InvalidInput, listing
from marginline.features import choose_features, complete_rows
from marginline.features.selection import why_left_out
from marginline.features.unfit import Reason
from marginline.learn import split
from marginline.learn.labelled import labelled
from marginline.limits import Limits
from marginline.numerics.arrays import Flags, Ints
from marginline.schemas.params import Params
from marginline.schemas.record import Diagnostic, Fix


@dataclass(frozen=True)
class Selection:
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


def select(
    table: Table,
    params: Params,
    limits: Limits,
    split_off: bool,
    in_use: tuple[str, ...],
) -> Selection:
    """Columns `in_use` are those of a resumed model, which keeps them."""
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


def _left_out(reason: Reason, names: list[str], params: Params) -> Diagnostic:
    fix = Fix(route=params.route, fields={"include": [*(params.include or ()), *names]})
    return Diagnostic(code=reason, detail=why_left_out(reason, names), columns=names, fix=fix)
