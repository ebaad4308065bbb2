"""Models as format version 1 stored and exported them."""

from itertools import groupby
from typing import Any

import numpy as np


def upgraded(model: dict[str, Any]) -> dict[str, Any]:
    """Raises KeyError, TypeError or the like if the tree is not such a model."""
    old = model["encoder"]
    encoder = {
        "features": _features(old, model["extent"]),
        "missing": old["missing"],
        "source": _source(old, model["label"]),
    }
    return model | {"encoder": encoder}


def _features(encoder: dict[str, Any], extent: dict[str, Any]) -> list[dict[str, Any]]:
    categories, term = encoder["categories"], 0
    features: list[dict[str, Any]] = []
    columns = zip(encoder["features"], np.asarray(encoder["medians"]).tolist(), strict=True)
    for is_category, neighbours in groupby(columns, lambda column: column[0] in categories):
        names, medians = zip(*neighbours, strict=True)
        if is_category:
            features += [{"type": "category", "name": n, "values": categories[n]} for n in names]
            term += sum(len(categories[name]) for name in names)
            continue
        span = slice(term, term := term + len(names))
        features.append(
            {
                "type": "number",
                "columns": names,
                "lows": extent["minimum"][span],
                "medians": medians,
                "highs": extent["maximum"][span],
                "units": {},
                "sparse": encoder["source"]["sparse"],
            }
        )
    return features


def _source(encoder: dict[str, Any], label: str) -> dict[str, Any]:
    """Version 1 did not note where the label was, nor count the y of a JSON X as a column."""
    source, names = encoder["source"], encoder["features"]
    width, positions = source["width"], np.asarray(source["positions"]).tolist()
    is_positional = not source["sparse"] and names == [f"x{at}" for at in positions]
    position = None
    if is_positional and label[:1] == "x" and label[1:].isdecimal():
        position = int(label[1:])
    elif width == len(names) or (is_positional and label == "y"):
        position, width = width, width + 1
    elif width == len(names) + 1:
        position = min(set(range(width)) - set(positions))
    made_up = [name for name, at in zip(names, positions, strict=True) if name == f"x{at}"]
    nameless = [] if is_positional or source["sparse"] else made_up
    new = {"width": width, "label_position": position, "nameless": nameless, "units_row": {}}
    return dict(source, **new)
