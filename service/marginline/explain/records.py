"""From terms back to a record: a value for each feature, as predict would take it."""

from typing import Any, assert_never

import numpy as np

from marginline.data import Table
from marginline.data.values import simplest
from marginline.features import match
from marginline.features.category import Category
from marginline.features.date import Date
from marginline.features.encoder import AnyFeature
from marginline.features.numbers import Numbers
from marginline.features.text import FreeText
from marginline.features.vector import Vector
from marginline.model import Model
from marginline.numerics.arrays import Floats


def written_cells(model: Model, table: Table) -> list[dict[str, Any]]:
    """Each row's texts and categories as they were sent, since terms do not always tell them."""
    encoder = model.encoder
    positions = match(table, encoder.columns, model.head.label, encoder.source).positions
    names = {each.name for each in encoder.features if isinstance(each, Category | FreeText)}
    rows: list[dict[str, Any]] = [{} for _ in range(table.rows)]
    for name, position in zip(encoder.columns, positions.tolist(), strict=True):
        if name in names:
            column = table.column_as_typed(position)
            for cells, code in zip(rows, column.codes.tolist(), strict=True):
                cells[name] = column.levels[code] if code >= 0 else None
    return rows


def record_of(model: Model, row: Floats, written: dict[str, Any]) -> dict[str, Any]:
    """A gap in a number, a date or a vector shows what filled it."""
    record: dict[str, Any] = {}
    for feature, (_, span) in zip(model.encoder.features, model.encoder.spans, strict=True):
        record.update(zip(feature.columns, _values(feature, row[span], written), strict=True))
    return record


def _values(feature: AnyFeature, terms: Floats, written: dict[str, Any]) -> list[Any]:
    match feature:
        case Numbers():
            return list(map(simplest, terms.tolist()))
        case Category() if terms.any():
            return [feature.values[int(np.argmax(terms))]]
        case Category() | FreeText():
            return [written[feature.name]]
        case Date():
            return [feature.date_of(terms)]
        case Vector():
            return [terms.tolist()]
    assert_never(feature)
