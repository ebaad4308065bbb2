"""JSON as a table: rows in `X`, records, JSON lines, or a data frame as pandas writes one."""

from dataclasses import replace
from itertools import chain
from typing import Any

from marginline.data.build import build_table, check_size
from marginline.data.cells import Cells, Origin, Sheet
from marginline.data.options import ReadOptions
from marginline.data.read.inline import row_width, table_from_arrays, table_from_records
from marginline.data.read.json_body import parse_json
from marginline.data.table import Table
from marginline.data.values import counted, shown, trimmed
from marginline.errors import InvalidInput, listing
from marginline.limits import Limits

_INDEX = "__index_level_0__"  # as pandas calls it in Parquet


def read_json(text: memoryview, options: ReadOptions, limits: Limits) -> Table:
    return json_table(parse_json(text, limits), options, limits)


def is_data_frame(document: Any) -> bool:
    """Whether it is what `DataFrame.to_json` writes, by default or with `orient="split"`."""
    if not isinstance(document, dict) or not document:
        return False
    is_split = document.keys() - {"index"} == {"columns", "data"}
    return is_split or all(isinstance(column, dict) for column in document.values())


def json_table(document: Any, options: ReadOptions, limits: Limits, pointer: str = "") -> Table:
    """`pointer` is where the document stands in the request."""
    if is_data_frame(document):
        return _frame_table(document, options, limits)
    fields = document if isinstance(document, dict) else {"records": document}
    X, y, features, records = map(fields.get, ("X", "y", "features", "records"))
    if (X is None) == (records is None):
        raise InvalidInput.at(
            pointer or "/",
            f"Give either X and y, or records and label. The fields are {listing(list(fields))}.",
        )
    label = options.label or fields.get("label")
    if not isinstance(label, str | None):
        raise InvalidInput.at(f"{pointer}/label", "The label is a column's name, as a string.")
    options = replace(options, label=label)
    if X is not None:
        return table_from_arrays(X, y, features, limits, pointer, options)
    if y is not None or features is not None:
        raise InvalidInput.at(f"{pointer}/records", "y and features go with X, not with records.")
    return table_from_records(records, limits, pointer, options)


def _frame_table(frame: dict[str, Any], options: ReadOptions, limits: Limits) -> Table:
    by_rows = isinstance(frame.get("data"), list)
    names, columns, index = _split_frame(frame) if by_rows else _keyed_frame(frame, limits)
    check_size(len(columns[0]), len(columns), limits)
    origin = Origin()
    if index is not None:
        origin = Origin(nameless=(len(names),), stored_index=(len(names),))
        # An index of several levels has a list for each row.
        names, columns = (
            [*names, _INDEX],
            [*columns, index if _are_cells(index) else map(str, index)],
        )
    names = [trimmed(str(name)) for name in names]
    spelt = options.as_written(names, origin)
    cells = []
    for at, values in enumerate(map(list, columns)):
        if not _are_cells(values):
            raise InvalidInput(f"Column {shown(names[at])} holds lists or objects, not cells.")
        cells.append(Cells.of(values, None if at in spelt else limits.max_classes))
    return build_table(Sheet(names, cells, typed=True, origin=origin), options, limits)


def _split_frame(frame: dict[str, Any]) -> tuple[list[Any], list[Any], list[Any] | None]:
    names, rows, index = frame["columns"], frame["data"], frame.get("index")
    width = row_width(rows, "/data")
    if not isinstance(names, list) or len(names) != width:
        raise InvalidInput.at("/columns", f"Expected a list of {counted(width, 'name')}.")
    if index is not None and (not isinstance(index, list) or len(index) != len(rows)):
        raise InvalidInput.at("/index", f"Expected a list of {counted(len(rows), 'row name')}.")
    return names, list(zip(*rows, strict=True)), index


def _keyed_frame(frame: dict[str, Any], limits: Limits) -> tuple[list[Any], list[Any], list[Any]]:
    if not all(isinstance(column, dict) for column in frame.values()):
        raise InvalidInput.at("/data", "Expected a list of rows, as in [[1, 2]].")
    index = list(dict.fromkeys(chain.from_iterable(frame.values())))
    if all(map(str.isdecimal, frame)) and not all(map(str.isdecimal, index)):
        raise InvalidInput(
            "The outer keys are numbers, so they may be rows or columns. "
            'Save the data frame with orient="split" or orient="records".'
        )
    check_size(len(index), len(frame), limits)
    return list(frame), [list(map(column.get, index)) for column in frame.values()], index


def _are_cells(values: Any) -> bool:
    return set(map(type, values)) <= {str, int, float, bool, type(None)}
