"""The compiled pass over delimited text. Each cell becomes a number, or a code for its text.

Whatever it cannot read exactly as a number it leaves as text, for the ordinary reader to judge.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marginline.arrays import Floats, Ints
from marginline.compiled import inlined

Bytes = NDArray[np.uint8]


IRREGULAR, TOO_MANY_TEXTS = -1, -2

_LINE_FEED, _RETURN, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _E = b'\n\r "+-0e'
_MOST_EXPONENT = 280
_FULL = 10**17  # One more digit still fits in 64 bits.


def _powers_of_ten() -> Floats:
    """Each as the sum of two floats."""
    exact = [Fraction(10) ** power for power in range(-_MOST_EXPONENT, _MOST_EXPONENT + 1)]
    return np.array([(float(each), float(each - Fraction(float(each)))) for each in exact])


_POWERS = _powers_of_ten()


@inlined
def _halves(x: float) -> tuple[float, float]:
    spread = x * 134217729.0
    high = spread - (spread - x)
    return high, x - high


@inlined
def _nearest_float(digits: int, exponent: int) -> float:
    """digits * 10**exponent, correctly rounded; NaN where that cannot be proved."""
    if digits < 2**53 and -22 <= exponent <= 0:  # Both are exact, so there is one rounding.
        return float(digits / _POWERS[_MOST_EXPONENT - exponent, 0])
    if abs(exponent) > _MOST_EXPONENT:
        return np.nan
    power, rest = _POWERS[_MOST_EXPONENT + exponent, 0], _POWERS[_MOST_EXPONENT + exponent, 1]
    high = float(digits)
    product = high * power
    # Dekker's product: what rounding took from it, and then the smaller terms.
    (a, b), (c, d) = _halves(high), _halves(power)
    error = a * c - product + a * d + b * c + b * d + (high * rest + (digits - int(high)) * power)
    doubt = product * 2.0**-100
    dropped = power if digits >= _FULL else 0.0  # Digits past the 18th add less than this.
    below, above = product + (error - doubt), product + (error + doubt + dropped)
    return float(below) if below == above else np.nan


@inlined
def _digits(text: Bytes, at: int, number: int) -> tuple[int, int]:
    """`number` with the digits that start here appended, and where they end."""
    digit = text[np.uint64(at)] - _ZERO
    while 0 <= digit <= 9:
        number, at = 10 * number + digit, at + 1
        digit = text[np.uint64(at)] - _ZERO
    return number, at


@inlined
def _number(text: Bytes, at: int, mark: int) -> tuple[float, int]:
    """The number that starts here, or NaN, and where it ends."""
    first = text[np.uint64(at)]
    at += (first == _MINUS) | (first == _PLUS)
    start, places = at, 0
    digits, at = _digits(text, at, 0)
    count = at - start
    if text[np.uint64(at)] == mark:
        digits, end = _digits(text, at + 1, digits)
        places, at = end - at - 1, end
    if count + places == 0:
        return np.nan, at
    exponent = -places
    if (
        count + places - (text[np.uint64(start)] == _ZERO) > 18
    ):  # They may have overflowed, so keep the first 18 that count.
        digits = 0
        for index in range(start, at):
            if text[index] != mark and digits < _FULL:
                digits = 10 * digits + text[index] - _ZERO
            elif text[index] != mark:
                exponent += 1
    if text[np.uint64(at)] | 32 == _E:
        sign = text[at + 1]
        at += 1 + ((sign == _MINUS) | (sign == _PLUS))
        start, stated = at, 0
        while _ZERO <= text[at] <= _ZERO + 9 and at < start + 4:
            stated = 10 * stated + int(text[at]) - _ZERO
            at += 1
        if at == start:
            return np.nan, at
        exponent += -stated if sign == _MINUS else stated
    return _nearest_float(digits, exponent) * (1 - 2 * (first == _MINUS)), at


@inlined
def _closing_quote(text: Bytes, at: int) -> int:
    """Where the quoted cell that opens here closes; -1 if it does not."""
    at += 1
    while at < len(text) - 1:
        if text[at] == _QUOTE and text[at + 1] != _QUOTE:
            return at
        at += 2 if text[at] == _QUOTE else 1
    return -1


@inlined
def _code(
    text: Bytes, column: int, start: int, end: int, texts: Ints, table: Ints, new: int
) -> int:
    """The index of this cell's text in `texts`, where it is put at `new` if it is not yet there."""
    key = column
    for index in range(start, end):
        key = key * 257 + text[np.uint64(index)] + 1
    place = (key * 0x1E3779B97F4A7C15) >> 36
    while True:
        place = (place + 1) & (len(table) - 1)
        code = table[np.uint64(place)]
        if code < 0:
            code = table[place] = new
            texts[new, 0], texts[new, 1], texts[new, 2] = column, start, end
            break
        known = np.uint64(code)
        other = texts[known, 1]
        same = (texts[known, 0] == column) & (texts[known, 2] - other == end - start)
        for index in range(end - start if same else 0):
            same &= text[np.uint64(other + index)] == text[np.uint64(start + index)]
        if same:
            break
    return int(code)


@inlined
def scan(
    text: Bytes,
    separator: int,
    mark: int,
    slots: Ints,
    block: Floats,
    codes: NDArray[Any],
    texts: Ints,
    table: Ints,
) -> int:
    """Read `text`, which ends with a line feed. Gives the number of distinct texts, or a failure.

    slots  (columns,)         a column's place in `block`; -1 to code all its cells
    block  (lines, measured)  gets the numbers, and NaN
    codes  (columns, lines)   all -1; gets indexes into `texts`
    texts  (capacity, 3)      gets column, start and end. A quoted text keeps its opening quote
    table  (a power of two)   all -1; the hash table of `texts`
    """
    at = row = column = count = 0
    while at < len(text):
        while text[np.uint64(at)] == _SPACE:
            at += 1
        start, slot, value = at, slots[np.uint64(column)], np.nan
        quoted = text[np.uint64(at)] == _QUOTE
        if slot >= 0:
            value, at = _number(text, at + quoted, mark if quoted or mark != separator else -1)
        number_end = end = at
        if quoted:
            at = end = _closing_quote(text, start)
            if at < 0:
                return IRREGULAR
            at += 1
        while text[np.uint64(at)] == _SPACE:
            at += 1
        after_spaces, byte = at, text[np.uint64(at)]
        while byte != separator and byte != _LINE_FEED and byte != _RETURN:
            at += 1
            byte = text[np.uint64(at)]
        if quoted and at > after_spaces:
            return IRREGULAR
        if not quoted:
            end = at
        if at > after_spaces or (quoted and number_end != end):
            value = np.nan

        if slot >= 0:
            block[np.uint64(row), np.uint64(slot)] = value
        if value != value and end > start:
            code = _code(text, column, start, end, texts, table, count)
            count = max(count, code + 1)
            if count == len(texts):
                return TOO_MANY_TEXTS
            codes[np.uint64(column), np.uint64(row)] = code

        at += 1
        column += 1
        if byte == separator:
            if column == len(slots):
                return IRREGULAR
            continue
        if byte == _RETURN:
            if text[at] != _LINE_FEED:
                return IRREGULAR
            at += 1
        if column < len(slots):
            if column > 1 or end > start:
                return IRREGULAR
            for slot in range(block.shape[1]):
                block[row, slot] = np.nan
        row, column = row + 1, 0
    for spare in range(row, len(block)):  # Quoted cells held some of the line feeds.
        for slot in range(block.shape[1]):
            block[spare, slot] = np.nan
    return count
