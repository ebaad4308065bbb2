from typing import Annotated

from fastapi import APIRouter, Query, Response

from marginline.api.dependencies import ModelId, WithFullKey
from marginline.api.description import KEYED_ERRORS, NOT_FOUND, raises
from marginline.api.replies import reply
from marginline.api.services import in_thread
from marginline.errors import QueueFull
from marginline.model import stored as stored_form
from marginline.schemas.bodies import ModelExport
from marginline.schemas.queries import ExportQuery

router = APIRouter(tags=["models"], responses=KEYED_ERRORS)


@router.get(
    "/models/{model_id}/export", response_model=ModelExport, responses=NOT_FOUND | raises(QueueFull)
)
async def export_model(
    services: WithFullKey, model_id: ModelId, query: Annotated[ExportQuery, Query()]
) -> Response:
    """Export a model as one versioned JSON document.

    By default it holds no training rows but a kernel's support vectors, which are the model.
    """
    stored = await in_thread(services.store.models.get, model_id)
    loaded = await services.model(stored["id"])
    small = len(loaded.blob) <= 200_000
    export = services.compute(stored_form.export, loaded, stored["name"], query.rows, here=small)
    return reply(await export)
