"""Models as format version 1 stored and exported them."""

from itertools import groupby
from typing import Any

import numpy as np

from marginline.errors import InvalidInput


def upgraded(model: Any) -> dict[str, Any]:
    try:
        old = model["encoder"]
        return {
            "encoder": {
                "features": _features(old, model["extent"]),
                "missing": old["missing"],
                "source": _source(old, model["label"]),
            },
            "scorer": _scorer(model),
            "head": _head(model),
            "training": _training(model),
            "record": upgraded_record(model["record"]),
            **{name: model[name] for name in ("sample", "extent")},
        }
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        detail = f"Expected a whole model of version 1: {error!r:.200}."
        raise InvalidInput.at("/model", detail) from None


def upgraded_record(record: dict[str, Any]) -> dict[str, Any]:
    """Version 1 tuned C and gamma alone, and chose by the mean of the folds."""
    if (tuning := record.get("tuning")) is None:
        return record
    shared = {name: record["params"].get(name) for name in ("kernel", "class_weight")}
    best, *candidates = (
        shared | {"score": each["mean"], "auc": None, "margin": None, "n_support": None} | each
        for each in (tuning["best"], *tuning["candidates"])
    )
    return record | {"tuning": tuning | {"best": best, "candidates": candidates}}


def _scorer(model: dict[str, Any]) -> dict[str, Any]:
    shared = {"biases": model["biases"], "scaling": model["scaling"]}
    if model["kernel"] is None:
        return shared | {"type": "linear", "weights": model["weights"]}
    separators, codes = model["separators"], np.asarray(model["support"]["codes"])
    signed = [
        np.where(codes[each["members"]] == each["positive"], 1, -1) * each["alpha"]
        for each in separators
    ]
    coefficients = {
        "shape": [len(separators), len(codes)],
        "indptr": np.cumsum([0, *map(len, signed)]),
        "indices": np.concatenate([each["members"] for each in separators]),
        "values": np.concatenate(signed),
    }
    parts = {"kernel": model["kernel"], "vectors": model["support"]["X"]}
    return shared | parts | {"type": "kernel", "coefficients": coefficients}


def _head(model: dict[str, Any]) -> dict[str, Any]:
    is_perceptron = model["kind"] == "perceptron"
    of_many = "one_against_rest" if is_perceptron else "one_against_one"
    return {
        "type": "binary" if len(model["classes"]) == 2 else of_many,
        "label": model["label"],
        "classes": model["classes"],
        "sigmoid": is_perceptron,
    }


def _training(model: dict[str, Any]) -> dict[str, Any]:
    if model["kind"] == "perceptron":
        return dict(model["history"], kind="perceptron", distances=model["history"]["margins"])
    separators = model["separators"]
    members = {
        "counts": [each["n_support"] for each in separators],
        "starts": np.cumsum([0, *(len(each["members"]) for each in separators)]),
    }
    for new, old in {"indexes": "members", "alpha": "alpha", "roles": "roles"}.items():
        members[new] = np.concatenate([each[old] for each in separators])
    return {"kind": model["kind"], "rows": model["support"], "members": members}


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
