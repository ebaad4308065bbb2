from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from marginline.api.dependencies import (
    ModelId,
    ReceivedBody,
    WithFullKey,
    WithReadKey,
    stored_dataset,
)
from marginline.api.description import (
    BODY_ERRORS,
    KEYED_ERRORS,
    NOT_FOUND,
    raises,
    takes,
)
from marginline.api.replies import created, reply
from marginline.api.services import in_thread
from marginline.api.work import imports
from marginline.api.work import models as work
from marginline.errors import NotFound, Pinned, QueueFull
from marginline.schemas.model import StoredModel, TrainingHistory, WeightPage
from marginline.schemas.plain_weights import ModelImport, PlainWeights
from marginline.schemas.queries import ImportQuery, ModelsQuery, PageQuery
from marginline.schemas.responses import ModelPage

router = APIRouter(tags=["models"], responses=KEYED_ERRORS)


@router.get("/models", response_model=ModelPage)
async def list_models(services: WithReadKey, query: Annotated[ModelsQuery, Query()]) -> Response:
    """List models, newest first."""
    models = services.store.models
    return reply(await in_thread(models.list, query.limit, query.cursor, query.name, query.kind))


@router.post(
    "/models/import",
    status_code=201,
    response_model=StoredModel,
    responses=BODY_ERRORS | NOT_FOUND,
    openapi_extra=takes(ModelImport),
)
async def import_model(
    request: Request,
    services: WithFullKey,
    query: Annotated[ImportQuery, Query()],
    body: ReceivedBody,
) -> Response:
    """Store an exported model, or the weights of a linear model from elsewhere, under a new id.

    With `dataset`, weights get rows, metrics and support vectors. With `C` too, `solver.excess`
    says how far they are from the optimum.
    """
    read = await services.compute(imports.imported, body.content, services.limits)
    if isinstance(read, PlainWeights):
        _, table = await stored_dataset(request, services, read.dataset)
        read = await services.compute(
            imports.imported_with_rows, read, table, read.dataset, services.limits
        )
    model, name = read
    stored = await in_thread(services.store.models.add, model, body.completed(query).name or name)
    return created(request.scope, "models", stored)


@router.get("/models/{model_id}", response_model=StoredModel, responses=NOT_FOUND)
async def get_model(services: WithReadKey, model_id: ModelId) -> Response:
    """Read a model's weights, metrics and certificate."""
    return reply(await in_thread(services.store.models.get_json, model_id))


@router.delete("/models/{model_id}", status_code=204, responses=NOT_FOUND | raises(Pinned))
async def delete_model(services: WithFullKey, model_id: ModelId) -> Response:
    """Delete a model.

    This takes an id, never a name.
    """
    if not model_id.startswith("mdl_"):
        raise NotFound("Deleting takes an id, never a name. GET /models?name= lists a name's ids.")
    await in_thread(services.store.models.delete, model_id)
    return Response(status_code=204)


@router.get(
    "/models/{model_id}/weights", response_model=WeightPage, responses=NOT_FOUND | raises(QueueFull)
)
async def list_weights(
    services: WithReadKey, model_id: ModelId, query: Annotated[PageQuery, Query()]
) -> Response:
    """List a linear model's weights, the largest in size first."""
    loaded = await services.model(model_id)
    few = loaded.model.scorer.work_per_row <= 10_000
    return reply(await services.compute(work.weights, loaded, loaded.id, query, here=few))


@router.get(
    "/models/{model_id}/history",
    response_model=TrainingHistory,
    responses=NOT_FOUND | raises(QueueFull),
)
async def get_history(services: WithReadKey, model_id: ModelId) -> Response:
    """Read a perceptron's errors and weights, epoch by epoch."""
    loaded = await services.model(model_id)
    run = loaded.model.history
    short = run is None or run.weights.size <= 10_000
    return reply(await services.compute(work.history, loaded, loaded.id, here=short))
