"""Where the table is in the first rows of a sheet: what stands above it, and its header."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import Any, NamedTuple, TypeAlias

from marginline.data.csv_output import unguarded
from marginline.data.names import LABEL_NAMES, name_key
from marginline.data.numerals import marks_that_fit
from marginline.data.options import Expected, ReadOptions
from marginline.data.values import MISSING_NUMBER_MARKS, counted, key_of, shown, text_of, trimmed
from marginline.errors import InvalidInput

Row: TypeAlias = Sequence[Any]

REPEATED_HEADER = "The header is repeated further down, where it was skipped."

MOST_ROWS_ABOVE = 40
_ROWS_SEEN = 100
_COLUMNS_AT_EACH_END = 50
_ENOUGH_TO_REPEAT = 20
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")
_COMMENT = re.compile(r"#($|[^A-Z]|[A-Z][a-z])|```|sep=.?$")


class Header(NamedTuple):
    names: list[str]
    units: list[str]  # the row below the names, if it gives units
    titles: list[list[str]]  # the rows above them


class _Line(NamedTuple):
    """A row that is not blank. Of a very wide one, only the ends are looked at."""

    number: int  # among all rows, from 0
    row: Row
    texts: list[str]
    kinds: str  # for each cell: n a number, w a word, - a mark such as NA, a space if empty

    @property
    def filled(self) -> int:
        return len(self.kinds) - self.kinds.count(" ")

    def cells(self) -> list[str]:
        return [unguarded(_text(cell)) for cell in self.row]


def _text(cell: Any) -> str:
    return "" if cell is None else trimmed(text_of(cell))


def is_comment(row: Row) -> bool:
    return bool(row) and _COMMENT.match(_text(row[0])) is not None


def find_header(
    rows: Sequence[Row], options: ReadOptions, warnings: list[str]
) -> tuple[Header | None, int]:
    """The header, if there is one, and the index of the first row of data."""
    lines = _lines(rows)
    if not lines:
        raise InvalidInput("The file has no cells with anything in them.")
    top = _rows_above(lines)
    top += _is_note_above_header(lines[top:], options)
    first, below = lines[top], lines[top + 1 :]
    if len(others := [line for line in below if line.texts != first.texts]) < len(below):
        below = others if _over_numbers(first, others)[0] else below  # A repeated header.
    if top:
        title = shown(next(filter(None, lines[0].texts)))
        warnings.append(f"Skipped {counted(top, 'row')} above the table, starting with {title}.")
    header, sure = _judge(first, below, options)
    if not sure:
        taken, other = ("column names", "false") if header else ("data", "true")
        warnings.append(f"The first row was taken as {taken}. If it is not, add ?header={other}.")
    if not header:
        return None, first.number
    names = first.cells()
    names[0] = re.sub(r"^# +(?!of\b)", "", names[0])  # as numpy.savetxt writes a header
    titles = [line.cells() for line in lines[:top]]
    second = below[0].cells() if below else []
    if options.expected:
        has_units = _repeats_units(names, second, options.expected)
    else:
        has_units = len(below) > 2 and _gives_units(below[0], below[1:])
    if not has_units:
        return Header(names, [], titles), first.number + 1
    warnings.append("The row below the header was skipped, because it gives units, not numbers.")
    return Header(names, second, titles), below[0].number + 1


def _lines(rows: Sequence[Row]) -> list[_Line]:
    width = max(map(len, rows), default=0)
    ends = _COLUMNS_AT_EACH_END
    seen = [*range(min(width, ends)), *range(max(ends, width - ends), width)]
    lines = []
    for index, row in enumerate(rows):
        texts = [_text(row[at]) if at < len(row) else "" for at in seen]
        if any(texts):
            lines.append(_Line(index, row, texts, "".join(map(_kind, texts))))
        if len(lines) == _ROWS_SEEN:
            break
    return lines


def _kind(text: str) -> str:
    if not text:
        return " "
    if text.replace(".", "", 1).isdigit() or marks_that_fit(text):
        return "n"
    return "-" if text.lower() in MISSING_NUMBER_MARKS else "w"


def _number_columns(lines: list[_Line]) -> list[int]:
    columns = zip(*(line.kinds for line in lines), strict=True)
    return [at for at, kinds in enumerate(columns) if kinds.count("n") > kinds.count("w")]


def _over_numbers(line: _Line, below: list[_Line]) -> tuple[int, int]:
    """How many words, and how many numbers, the line has above columns of numbers."""
    kinds = [line.kinds[at] for at in _number_columns(below)]
    return kinds.count("w"), kinds.count("n")


def _rows_above(lines: list[_Line]) -> int:
    """How many lines are titles, export details or names of groups of columns."""
    body = lines[len(lines) // 2 :]
    usual_length = median_high(len(line.row) for line in body)
    usual_filled = median_high(line.filled for line in body)

    def stands_apart(line: _Line) -> bool:
        alone = line.filled == 1 and "n" not in line.kinds
        return (
            (alone and (usual_filled > 2 or len(line.row) < usual_length))
            or (is_comment(line.row) and (alone or len(line.row) != usual_length))
            or (len(line.row) < usual_length - 1 and line.kinds[0] == "w" and line.filled <= 2)
        )

    last = min(len(lines) - 1, MOST_ROWS_ABOVE)
    top = next((at for at in range(last) if not stands_apart(lines[at])), last)
    # Below a gap, or below thinner rows, a row of names over numbers is the header.
    for at in range(top + 1, last):
        line, above = lines[at], lines[top:at]
        if line.texts == lines[top].texts:  # Another export starts here.
            break
        if "n" in line.kinds or "w" not in line.kinds:
            continue
        words, _ = _over_numbers(line, lines[at + 1 :])
        after_gap = line.number > lines[at - 1].number + 1 and line.filled >= usual_filled
        thinner = all(each.filled < line.filled or is_comment(each.row) for each in above)
        named_already = _over_numbers(above[0], lines[at + 1 :])[0] >= words
        if words and (thinner or (after_gap and not named_already)):
            return at
    return top


def _is_note_above_header(lines: list[_Line], options: ReadOptions) -> bool:
    """Of two full rows of words above numbers, whether the second is the one with the names."""
    if len(lines) < 3 or options.header is False or "n" in lines[1].kinds:
        return False
    first, second = lines[:2]
    wanted = options.expected.columns if options.expected else [options.label or "", *LABEL_NAMES]
    keys = set(map(name_key, wanted)) - {""}
    if keys & set(map(name_key, first.texts)) or not _over_numbers(second, lines[2:])[0]:
        return False
    distinct = len(set(second.texts) - {""}) == second.filled >= lines[2].filled
    dated = any(map(_DATE.search, first.texts)) and not any(map(_DATE.search, second.texts))
    return distinct and (dated or bool(keys & set(map(name_key, second.texts))))


def _judge(first: _Line, below: list[_Line], options: ReadOptions) -> tuple[bool, bool]:
    """Whether the first line is a header, and whether that is beyond doubt."""
    if options.header is not None:
        return options.header, True
    keys = set(map(name_key, first.cells()))
    if any(name_key(name) in keys for name in [*options.types, options.label] if name):
        return True, True
    words, numbers = _over_numbers(first, below)
    if model := options.expected:
        named = sum(name_key(name) in keys for name in model.columns)
        if 2 * named > len(model.columns):
            return True, True
        if any(map(model.has_category, keys)) and not (words and named):
            return False, True
    if words > numbers:
        return True, True
    if not below:
        return "n" not in first.kinds and "w" in first.kinds, True
    repeating, new = _among_categories(first, below)
    if not numbers:
        if words or new or repeating or "n" not in first.kinds:
            return new >= repeating, not (new and repeating)
        return False, True
    return _numbers_as_names(first, below, words, new)


def _among_categories(first: _Line, below: list[_Line]) -> tuple[int, int]:
    """Of the line's words over columns of categories: how many recur there, and how many do not."""
    repeating = new = 0
    for at in (at for at, kind in enumerate(first.kinds) if kind == "w"):
        column = [key_of(line.texts[at]) for line in below if line.kinds[at] == "w"]
        if key_of(first.texts[at]) in column:
            repeating += 1
        elif 2 * len(set(column)) <= len(column) and column:
            new += 1
    return repeating, new


def _numbers_as_names(first: _Line, below: list[_Line], words: int, new: int) -> tuple[bool, bool]:
    """Columns may be called 0, 1, 2, or by years or wavelengths. Then they are in order."""
    cells = [text for text, kind in zip(first.texts, first.kinds, strict=True) if kind == "n"]
    values = [float(text) for text in cells if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text)]
    ordered = len(values) == len(cells) and all(a < b for a, b in pairwise(values))
    names_label = any(text.lower() in LABEL_NAMES for text in first.texts)
    if ordered and names_label and (words or new):
        return True, True
    is_long = len(below) >= _ENOUGH_TO_REPEAT  # A word that never recurs says little in few rows.
    if ordered and (words >= len(values) or (len(values) > 1 and (words or (new and is_long)))):
        return True, False
    counts_up = len(values) > 2 and cells[:3] == ["0", "1", "2"] and ordered
    if counts_up and any("." in text for line in below for text in line.texts[:3]):
        return True, False
    return False, not words and not (counts_up and is_long)


def _repeats_units(names: list[str], row: list[str], model: Expected) -> bool:
    """Each row is owed a result, so only the units that training had are passed over."""
    cells = dict(zip(map(name_key, names), row, strict=False))
    units = model.units_row
    return bool(units) and all(
        key_of(cells.get(name_key(name), "")) == key_of(units.get(name, ""))
        for name in model.columns
    )


def _gives_units(line: _Line, below: list[_Line]) -> bool:
    words, numbers = _over_numbers(line, below)
    odd = any(re.match(r"#|.*\d\d|[-+]?inf", text, re.IGNORECASE) for text in line.texts)
    number_columns = _number_columns(below[:9])
    others = [kind for at, kind in enumerate(line.kinds) if at not in number_columns]
    dashes = set(line.texts) - {""} == {"-"} and line.filled > 2
    return dashes or (not numbers and not odd and words > others.count("w"))
