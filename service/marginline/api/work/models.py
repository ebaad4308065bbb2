"""A model to its geometry, history and weights."""

from collections.abc import Callable

from marginline import geometry
from marginline.geometry import ViewQuery
from marginline.limits import Limits
from marginline.model import Model, document
from marginline.model.weights import page_of_weights
from marginline.schemas.answer import to_json
from marginline.schemas.queries import PageQuery

Shape = Callable[[Model, ViewQuery, Limits, str], object]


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
