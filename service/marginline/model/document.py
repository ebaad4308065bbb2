"""A model as clients see it, as the store keeps it, and as it is exported.

The stored and exported forms are the same tree of plain values and arrays, under one version.
"""

from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.model import version1
from marginline.model.checks import check
from marginline.model.fitted import Model, in_user_units
from marginline.numerics.arrays import Buffer, Packed, pack, unpack

FORMAT = "marginline-model"
VERSION = 2

_MODEL = TypeAdapter(Model)


def describe(model: Model) -> dict[str, Any]:
    """The model's public document, less the id, name and time that the store gives it."""
    scaling = model.scaling
    return {
        "kind": model.kind,
        "label": model.label,
        "features": list(model.encoder.columns),
        "units": model.encoder.units,
        "classes": list(model.classes),
        "terms": list(model.encoder.terms),
        "separators": [describe_separator(model, at) for at in range(len(model.separators))],
        "scaling": scaling and {"center": scaling.center.tolist(), "scale": scaling.scale.tolist()},
        **model.record.model_dump(),
    }


def describe_separator(model: Model, index: int) -> dict[str, Any]:
    each = model.separators[index]
    return {
        "negative": None if each.negative is None else model.classes[each.negative],
        "positive": model.classes[each.positive],
        "weights": None if model.weights is None else model.weights[index].tolist(),
        "bias": None if model.weights is None else float(model.biases[index]),
        "margin": model.margins[index],
        "n_support": each.n_support,
    }


def history(model: Model) -> dict[str, Any]:
    run = model.history
    if run is None:
        raise InvalidInput("Only a perceptron has a history; this model is an SVM.")
    weights, biases = in_user_units(run.weights, model.scaling)
    held_out = len(run.validation_error) > 0
    return {
        "train_error": run.train_error,
        "validation_error": run.validation_error if held_out else [None] * len(run.train_error),
        "weights": weights,
        "biases": biases,
        "margins": [[margin or None for margin in epoch] for epoch in run.margins.tolist()],
        "warnings": [] if held_out else ["There were no validation rows to measure an error on."],
    }


def packed(model: Model) -> Packed:
    return Packed(describe(model), pack(_tree(model)))


def from_bytes(blob: Buffer) -> Model:
    return _model(unpack(blob))


def export(model: Model, name: str | None) -> bytes:
    return orjson.dumps({"name": name, **_tree(model)}, option=orjson.OPT_SERIALIZE_NUMPY)


def restore(exported: Any, limits: Limits) -> Model:
    """The model in an exported document, which anybody may have written."""
    try:
        model = _model(exported)
        check(model, limits)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        pointer = "/".join(map(str, ("/model", *first["loc"])))
        raise InvalidInput.at(pointer, first["msg"].removeprefix("Value error, ")) from None
    return model


def _tree(model: Model) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, "model": _MODEL.dump_python(model)}


def _model(tree: Any) -> Model:
    if not isinstance(tree, dict) or tree.get("format") != FORMAT:
        raise InvalidInput.at("/format", "Expected a document from GET /models/{id}/export.")
    model: Any = tree.get("model")
    if tree.get("version") == 1:
        try:
            model = version1.upgraded(model)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InvalidInput.at(
                "/model", f"Expected a whole model of version 1: {error!r:.200}."
            ) from None
    elif tree.get("version") != VERSION:
        raise InvalidInput.at(
            "/version", f"This server reads versions up to {VERSION}; a later one needs an upgrade."
        )
    return _MODEL.validate_python(model)
