"""The operations as SQL, in the part of it that PostgreSQL, SQLite and DuckDB read alike.

Cells are read with no IN, AND or OR, as thousands of those take DuckDB minutes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from string import digits

import numpy as np
from sqlalchemy import String
from sqlalchemy.dialects import sqlite

from marginline.data import Label
from marginline.data.values import MISSING_NUMBER_MARKS, shown
from marginline.export.parts import inexpressible
from marginline.export.spellings import Spellings, gaps, padding
from marginline.numerics.arrays import Floats

TABLE = "source"  # the alias of the user's table

_STANDARD = sqlite.dialect()  # it quotes as the standard does, with no escapes of its own
_quoted = String().literal_processor(_STANDARD)  # type: ignore[no-untyped-call]
_LONGEST_CHAIN = 16


class Expression:
    """Pieces of SQL, and other expressions between them."""

    def __init__(self, *pieces: "str | Expression", cheap: bool = False) -> None:
        self.pieces = pieces
        self.cheap = cheap  # whether repeating it is better than naming it


@dataclass(frozen=True)
class Expressions:
    """One for each column of a matrix."""

    each: list[Expression]

    def __add__(self, other: "Expressions | Floats | float") -> "Expressions":
        return self._with(" + ", other)

    def __mul__(self, other: "Expressions | Floats | float") -> "Expressions":
        return self._with(" * ", other)

    def __truediv__(self, other: "Expressions | Floats | float") -> "Expressions":
        return self._with(" / ", other)

    def __matmul__(self, matrix: Floats) -> "Expressions":
        return Expressions([self._weighted_sum(weights) for weights in matrix.T])

    def __abs__(self) -> "Expressions":
        return Expressions([Expression("abs(", each, ")") for each in self.each])

    def above(self, level: float) -> "Expressions":
        return Expressions([_one_if(each, f" > {_double(level)}") for each in self.each])

    def argmax(self) -> "Expressions":
        total = _chain(" + ", self.each)
        pieces: list[str | Expression] = ["CASE WHEN ", total, " IS NULL THEN NULL"]
        for place, own in enumerate(self.each[:-1]):
            leads = [Expression(own, " >= ", later) for later in self.each[place + 1 :]]
            pieces += ["\nWHEN ", _chain(" AND ", leads), f" THEN {place}"]
        return Expressions([Expression(*pieces, f" ELSE {len(self.each) - 1} END")])

    def pick(self, labels: Sequence[Label]) -> "Expressions":
        cases = (f" WHEN {place} THEN {_literal(label)}" for place, label in enumerate(labels))
        return Expressions([Expression("CASE ", self.each[0], *cases, " END")])

    def _with(self, operator: str, other: "Expressions | Floats | float") -> "Expressions":
        others: Sequence[str | Expression]
        if isinstance(other, Expressions):
            others = other.each
        else:
            others = [_double(each) for each in np.broadcast_to(other, len(self.each))]
        pairs = enumerate(self.each)
        return Expressions([Expression("(", own, operator, others[at], ")") for at, own in pairs])

    def _weighted_sum(self, weights: Floats) -> Expression:
        used = np.flatnonzero(weights)
        products = [Expression(f"{_double(weights[at])} * ", self.each[at]) for at in used]
        return _chain("\n+ ", products) if products else Expression(_literal(0.0))


class TableColumns:
    """Reads columns of any type, as a table loaded from a file may well hold numbers as text."""

    def numbers(self, names: Sequence[str], fills: Floats | None) -> Expressions:
        texts = ["NULL"] * len(names) if fills is None else map(_double, fills)
        return Expressions(list(map(_number, names, texts)))

    def vector(self, name: str, length: int, fill: Floats | None) -> Expressions:
        raise inexpressible(f"the vector feature {shown(name)}", "Use format=onnx")

    def indicators(self, name: str, spellings: Spellings) -> Expressions:
        cell = Expression(_folded(name))
        pieces: list[str | Expression] = []
        for texts, term, then_zeros in spellings.rules:
            compared = Expression("rtrim(", cell, ", '0')") if then_zeros else cell
            outcome = "NULL" if term is None else term
            for text in texts:
                pieces += ["\nWHEN ", compared, f" = {_lowered(text)} THEN {outcome}"]
        found = Expression("CASE", *pieces, " ELSE -1 END")
        return Expressions([_one_if(found, f" = {at}") for at in range(spellings.terms)])

    def joined(self, parts: Sequence[Expressions]) -> Expressions:
        return Expressions([each for part in parts for each in part.each])


def identifier(name: str) -> str:
    return _STANDARD.identifier_preparer.quote_identifier(_without_nul(name))


def _column(name: str) -> str:
    """Qualified, or SQLite would take the name of a column that it lacks for a string."""
    return f"{TABLE}.{identifier(name)}"


def _folded(name: str) -> str:
    return f"lower(trim(coalesce(CAST({_column(name)} AS TEXT), ''), {_literal(padding())}))"


def _number(name: str, fill: str) -> Expression:
    """What is neither a gap nor a number is NULL. SQLite would take "$5" for 0."""
    text = f"lower(trim(CAST({_column(name)} AS TEXT)))"
    return Expression(
        f"CASE WHEN {_is_gap(_folded(name))} THEN {fill}"
        f"\nWHEN substr(ltrim({text}, '+-.'), 1, 1) NOT BETWEEN '0' AND '9' THEN NULL"
        f"\nWHEN {_without_numeral(text)} = '' THEN CAST({_column(name)} AS DOUBLE PRECISION) END"
    )


def _without_numeral(text: str) -> str:
    """Peels off its parts in turn, as the databases share no regular expressions."""
    text = f"replace(replace({text}, 'e+', 'e'), 'e-', 'e')"
    for characters in ("+-", digits, ".", digits, "e", digits):
        text = f"ltrim({text}, '{characters}')"
    return text


def _one_if(value: Expression, condition: str) -> Expression:
    """As a double, or PostgreSQL would go on in decimals, and break ties that doubles keep."""
    casts = " AS INTEGER) AS DOUBLE PRECISION)"
    return Expression("CAST(CAST(", value, condition, casts, cheap=True)


def _chain(operator: str, operands: Sequence[Expression]) -> Expression:
    """In nested groups, since databases limit an expression's depth, and each operator adds one."""
    if len(operands) > _LONGEST_CHAIN:
        starts = range(0, len(operands), _LONGEST_CHAIN)
        groups = [_chain(operator, operands[at : at + _LONGEST_CHAIN]) for at in starts]
        return _chain(operator, groups)
    pieces: list[str | Expression] = [operands[0]]
    for operand in operands[1:]:
        pieces += [operator, operand]
    return Expression("(", *pieces, ")")


def _is_gap(cell: str) -> str:
    marks = _literal(f"|{'|'.join(gaps(MISSING_NUMBER_MARKS))}|")
    return f"replace({marks}, '|' || {cell} || '|', '') <> {marks}"


def _lowered(text: str) -> str:
    """Beyond ASCII, only the database knows what its own `lower` makes of a cell."""
    return _literal(text.lower()) if text.isascii() else f"lower({_literal(text)})"


def _literal(value: Label) -> str:
    if isinstance(value, str):
        return str(_quoted(_without_nul(value)))
    if isinstance(value, float):
        return f"CAST({_double(value)} AS DOUBLE PRECISION)"
    return str(value).upper()


def _double(number: float) -> str:
    """With an exponent, or DuckDB would compute in decimals of a fixed width."""
    text = repr(float(number))
    return text if "e" in text else f"{text}e0"


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise inexpressible(f"the NUL character in {shown(text)}", "Remove it")
    return text
