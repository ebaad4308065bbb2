"""JSON as a table: rows in `X`, records, JSON lines, or a data frame as pandas writes one."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

from marginline.data.build import build_table, check_size
from marginline.data.cells import Origin, Sheet
from marginline.data.options import ReadOptions
from marginline.data.read.inline import add_columns, arrays_sheet, escaped, records_sheet, row_width
from marginline.data.read.json_body import parse_json
from marginline.data.table import Table
from marginline.data.values import counted, trimmed
from marginline.errors import InvalidInput, listing
from marginline.limits import Limits

_INDEX = "__index_level_0__"  # as pandas calls it in Parquet


def read_json(text: memoryview, options: ReadOptions, limits: Limits) -> Sheet:
    return _sheet(parse_json(text, limits), "", options, limits)


def is_data_frame(document: Any) -> bool:
    """Whether it is what `DataFrame.to_json` writes, by default or with `orient="split"`."""
    if not isinstance(document, dict) or not document:
        return False
    is_split = document.keys() - {"index"} == {"columns", "data"}
    return is_split or all(isinstance(column, dict) for column in document.values())


def json_table(document: Any, options: ReadOptions, limits: Limits, pointer: str = "") -> Table:
    """`pointer` is where the document stands in the request."""
    return build_table(_sheet(document, pointer, options, limits), options, limits)


def _sheet(document: Any, pointer: str, options: ReadOptions, limits: Limits) -> Sheet:
    if is_data_frame(document):
        by_columns = all(isinstance(column, dict) for column in document.values())
        return (_keyed_frame if by_columns else _split_frame)(document, options, limits)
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
    if X is not None:
        sheet = arrays_sheet(X, y, features, pointer, options, limits)
    elif y is None and features is None:
        sheet = records_sheet(records, pointer, options, limits)
    else:
        raise InvalidInput.at(f"{pointer}/records", "y and features go with X, not with records.")
    return replace(sheet, label=label or sheet.label)


def _split_frame(frame: dict[str, Any], options: ReadOptions, limits: Limits) -> Sheet:
    names, rows, index = frame["columns"], frame["data"], frame.get("index")
    width = row_width(rows, "/data", limits)
    if not isinstance(names, list) or len(names) != width:
        raise InvalidInput.at("/columns", f"Expected a list of {counted(width, 'name')}.")
    columns: list[Any] = list(zip(*rows, strict=True))
    if index is not None:
        if not isinstance(index, list) or len(index) != len(rows):
            raise InvalidInput.at("/index", f"Expected a list of {counted(len(rows), 'row name')}.")
        # An index of several levels has a list for each row.
        columns.append([str(each) if isinstance(each, list | dict) else each for each in index])
    sheet = _frame_sheet(names, has_index=index is not None)
    add_columns(sheet, columns, "/data/{}/{}".format, options, limits)
    return sheet


def _keyed_frame(frame: dict[str, Any], options: ReadOptions, limits: Limits) -> Sheet:
    names, index = list(frame), list(dict.fromkeys(chain.from_iterable(frame.values())))
    check_size(len(index), len(names), limits)
    columns = [list(map(column.get, index)) for column in frame.values()]
    way_out = 'Save the data frame with orient="split" or orient="records".'
    if all(map(str.isdecimal, names)) and not all(map(str.isdecimal, index)):
        raise InvalidInput(f"The outer keys are numbers, so they may be rows or columns. {way_out}")
    # Most, not all: a null may hide the only value of another type.
    mostly_mixed = len(columns) > 1 and 2 * sum(map(_are_mixed, columns)) >= len(columns)
    if mostly_mixed and not any(map(_are_mixed, zip(*columns, strict=True))):
        raise InvalidInput(
            'The outer keys seem to name rows, as with orient="index": their values are of mixed '
            f"types, while those of each inner key are of one. {way_out}"
        )

    def place(row: int, at: int) -> str:
        return f"/{escaped(names[at])}/{escaped(index[row])}"

    sheet = _frame_sheet(names, has_index=True)
    add_columns(sheet, [*columns, index], place, options, limits)
    return sheet


def _frame_sheet(columns: list[Any], has_index: bool) -> Sheet:
    """The index, if there is one, is the last column."""
    names, index = [trimmed(str(name)) for name in columns], (len(columns),) if has_index else ()
    origin = Origin(nameless=index, stored_index=index)
    return Sheet([*names, _INDEX] if has_index else names, [], typed=True, origin=origin)


def _are_mixed(values: Iterable[Any]) -> bool:
    return len(set(map(type, values)) - {type(None)}) > 1
