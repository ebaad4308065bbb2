"""A model as the store keeps it and as it is exported: one tree of plain values and arrays."""

from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from marginline.errors import InvalidInput
from marginline.limits import Limits
from marginline.model import version1
from marginline.model.document import describe
from marginline.model.fitted import Model
from marginline.numerics.arrays import Buffer, Packed, pack, unpack
from marginline.schemas.answer import to_json

FORMAT = "marginline-model"
VERSION = 2

_MODEL = TypeAdapter(Model)
_AS_LONG_AS_THE_TERMS = ("features", "terms", "separators", "scaling")


def packed(model: Model) -> Packed:
    document = vars(describe(model)) | model.record.model_dump()
    document["solver"]["excess"] = model.excess
    # As JSON already, these cost the server a copy, where a name or a number each would be slow.
    bulk = {field: to_json(document[field]) for field in _AS_LONG_AS_THE_TERMS}
    return Packed(document | bulk, pack(_tree(model)))


def from_bytes(blob: Buffer) -> Model:
    return _model(unpack(blob))


def export(model: Model, name: str | None, with_rows: bool) -> bytes:
    model = model if with_rows else model.without_rows()
    held = {"support_vectors": model.support and model.support.rows, "sample_rows": model.sample}
    contains = [what for what, rows in held.items() if rows and rows.numbers.size]
    return to_json({"name": name, "contains": contains, **_tree(model)})


def restore(exported: Any, limits: Limits) -> Model:
    """The model in an exported document, which anybody may have written."""
    try:
        model = _model(exported)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        pointer = "/".join(map(str, ("/model", *first["loc"])))
        raise InvalidInput.at(pointer, first["msg"].removeprefix("Value error, ")) from None
    model.check(limits)
    return replace(model, imported=True)


def _tree(model: Model) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, "model": _MODEL.dump_python(model)}


def _model(tree: Any) -> Model:
    if not isinstance(tree, dict) or tree.get("format") != FORMAT:
        raise InvalidInput.at("/format", "Expected a document from GET /models/{id}/export.")
    if tree.get("version") not in (1, VERSION):
        raise InvalidInput.at(
            "/version", f"This server reads versions up to {VERSION}; a later one needs an upgrade."
        )
    model = tree.get("model")
    return _MODEL.validate_python(version1.upgraded(model) if tree["version"] == 1 else model)
