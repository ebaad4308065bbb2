from starlette.responses import Response

from marginline.api.bodies import Body
from marginline.api.exchange import Exchange
from marginline.api.guard import Access
from marginline.api.replies import created, reply
from marginline.api.route import Routes
from marginline.api.services import in_thread
from marginline.api.work import models as work
from marginline.errors import NotFound, QueueFull
from marginline.model import stored as stored_form
from marginline.schemas.bodies import ModelExport
from marginline.schemas.model import StoredModel, TrainingHistory
from marginline.schemas.queries import ImportQuery, ModelsQuery
from marginline.schemas.responses import ModelPage

route = Routes("models")


@route("GET /models", access=Access.READ, answers=ModelPage)
async def list_models(exchange: Exchange, query: ModelsQuery) -> Response:
    """List models, newest first."""
    models = exchange.services.store.models
    return reply(await in_thread(models.list, query.limit, query.cursor, query.name, query.kind))


@route("POST /models/import", status=201, takes=ModelExport, answers=StoredModel)
async def import_model(exchange: Exchange, query: ImportQuery, body: Body) -> Response:
    """Store an exported model, under a new id."""
    services = exchange.services
    model, name = await services.compute(work.imported, body.content, services.limits)
    stored = await in_thread(services.store.models.add, model, query.name or name)
    return created(exchange.scope, "models", stored)


@route("GET /models/{model_id}", access=Access.READ, answers=StoredModel)
async def get_model(exchange: Exchange, model_id: str) -> Response:
    """Read a model's weights, metrics and certificate."""
    return reply(await in_thread(exchange.services.store.models.get, model_id))


@route("DELETE /models/{model_id}", status=204)
async def delete_model(exchange: Exchange, model_id: str) -> Response:
    """Delete a model.

    This takes an id, never a name.
    """
    if not model_id.startswith("mdl_"):
        raise NotFound("Deleting takes an id, never a name. GET /models?name= lists a name's ids.")
    await in_thread(exchange.services.store.models.delete, model_id)
    return Response(status_code=204)


@route(
    "GET /models/{model_id}/history",
    access=Access.READ,
    answers=TrainingHistory,
    raises=[QueueFull],
)
async def get_history(exchange: Exchange, model_id: str) -> Response:
    """Read a perceptron's errors and weights, epoch by epoch."""
    services = exchange.services
    loaded = await services.model(model_id)
    run = loaded.model.history
    short = run is None or run.weights.size <= 10_000
    return reply(await services.compute(work.history, loaded, loaded.id, here=short))


@route("GET /models/{model_id}/export", answers=ModelExport, raises=[QueueFull])
async def export_model(exchange: Exchange, model_id: str) -> Response:
    """Export a model as one versioned JSON document.

    It holds the support vectors and a sample of the rows.
    """
    services = exchange.services
    stored = await in_thread(services.store.models.get, model_id)
    loaded = await services.model(stored["id"])
    small = len(loaded.blob) <= 200_000
    return reply(await services.compute(stored_form.export, loaded, stored["name"], here=small))
