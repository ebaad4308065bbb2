"""A model to its geometry, pictures, history and export, and back from an export."""

from collections.abc import Callable
from typing import NamedTuple

from marginline import geometry
from marginline.api.work.datasets import inline_table
from marginline.data import Table, parse_json
from marginline.geometry import ViewQuery
from marginline.learn.imported import measured
from marginline.limits import Limits
from marginline.model import Model, document, stored
from marginline.model.plain_weights import model_of_weights
from marginline.model.weights import page_of_weights
from marginline.numerics.arrays import Buffer, Packed
from marginline.schemas.answer import to_json
from marginline.schemas.bodies import InlineDataset, ModelExport
from marginline.schemas.plain_weights import PlainWeights
from marginline.schemas.queries import PageQuery
from marginline.schemas.validation import validate

Shape = Callable[[Model, ViewQuery, Limits, str], object]

_PLAIN_FIELDS = frozenset({"weights", "bias", "classes", "features"})


class ImportedModel(NamedTuple):
    packed: Packed
    name: str | None


def shape(function: Shape, model: Model, query: ViewQuery, model_id: str, limits: Limits) -> bytes:
    return to_json(function(model, query, limits, model_id))


def is_light(function: Shape, model: Model, query: ViewQuery) -> bool:
    """Whether a shape takes under ten milliseconds or so, and the event loop may make it."""
    if model.scorer.type != "linear" or model.encoder.width > 32 or len(model.head.sides) > 3:
        return False
    return function is not geometry.surface or query.resolution <= 128


def history(model: Model, model_id: str) -> bytes:
    return to_json(document.describe_history(model, model_id))


def weights(model: Model, model_id: str, query: PageQuery) -> bytes:
    return to_json(page_of_weights(model, model_id, query.limit, query.cursor))


def imported(body: Buffer, limits: Limits) -> ImportedModel | PlainWeights:
    """The model, or weights whose dataset the server must fetch."""
    sent = parse_json(body, limits)
    if not isinstance(sent, dict) or "format" in sent or _PLAIN_FIELDS.isdisjoint(sent):
        model = stored.restore(sent, limits)
        return ImportedModel(stored.packed(model), validate(ModelExport, sent).name)
    given = validate(PlainWeights, sent)
    if isinstance(given.dataset, str):
        return given
    if given.dataset is None:
        return ImportedModel(stored.packed(model_of_weights(given, limits)), given.name)
    table = inline_table(validate(InlineDataset, given.dataset, "/dataset"), limits, "/dataset")
    return imported_with_rows(given, table, None, limits)


def imported_with_rows(
    given: PlainWeights, table: Table, dataset_id: str | None, limits: Limits
) -> ImportedModel:
    model = measured(model_of_weights(given, limits), given, table, dataset_id, limits)
    return ImportedModel(stored.packed(model), given.name)
