"""Datasets as format version 1 stored them."""

import re
from ast import literal_eval
from typing import Any

# Version 1 kept a column's unit only in this warning.
_UNIT = re.compile(
    r"Column ('.*'|\".*\") was read (?:as fractions: 12(%)|without its unit, '(.*)')"
)


def upgraded(tree: dict[str, Any]) -> dict[str, Any]:
    names, unnamed = tree["names"], tree.pop("unnamed")
    is_sparse = isinstance(tree["block"], dict)
    has_y = 0 < unnamed < len(names)
    # A file with no header always had a label, which is what tells it from a JSON X with no y.
    is_matrix = has_y or (unnamed > 0 and tree["label"] is None)
    nameless = [len(names) - 1] if has_y or is_sparse else []
    # Nor was it noted which cells of a header were empty, but those columns are named by position.
    by_position = [at for at, name in enumerate(names) if name == f"x{at}"]
    if not (unnamed or is_sparse) and len(by_position) < len(names) - 1:
        nameless = by_position
    found = filter(None, map(_UNIT.match, tree["warnings"]))
    units = {literal_eval(each[1]): each[2] or each[3] for each in found}
    return tree | {
        "origin": {"positional": unnamed > 0, "is_matrix": is_matrix, "nameless": nameless},
        "coded": [[at, column | {"distinct": True}] for at, column in tree["coded"]],
        "units": [[at, units[name]] for at, name in enumerate(names) if name in units],
    }
