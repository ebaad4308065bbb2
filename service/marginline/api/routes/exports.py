from typing import Annotated

from fastapi import APIRouter, Query, Response

from marginline.api.dependencies import ModelId, WithFullKey
from marginline.api.description import BYTES, KEYED_ERRORS, NOT_FOUND, TEXT, raises
from marginline.api.replies import BINARY, reply
from marginline.api.services import in_thread
from marginline.api.work import exports as work
from marginline.errors import NotFound, QueueFull
from marginline.model import stored as stored_form
from marginline.schemas.bodies import ModelExport
from marginline.schemas.queries import ExportQuery
from marginline.store import Store

_SQL = "application/sql"
# Bytes come first: a generated client reads every answer as the first type that it knows.
_FORMATS = {"model": ModelExport, "content": {BINARY: BYTES, _SQL: TEXT}}

router = APIRouter(tags=["models"], responses=KEYED_ERRORS)


@router.get(
    "/models/{model_id}/export",
    response_class=Response,
    responses={200: _FORMATS, **NOT_FOUND, **raises(QueueFull)},
)
async def export_model(
    services: WithFullKey, model_id: ModelId, query: Annotated[ExportQuery, Query()]
) -> Response:
    """Export a model as one versioned JSON document, as ONNX, or as an SQL query.

    By default it holds no training rows but a kernel's support vectors, which are the model.
    """
    query.check()
    stored = await in_thread(services.store.models.get, model_id)
    loaded = await services.model(stored["id"])
    if query.format == "onnx":
        return Response(await services.compute(work.as_onnx, loaded), media_type=BINARY)
    if query.format == "sql":
        columns = await in_thread(_columns_of, services.store, loaded.model.record.dataset_id)
        select = await services.compute(work.as_sql, loaded, query.table, columns)
        return Response(select, media_type=f"{_SQL}; charset=utf-8")
    small = len(loaded.blob) <= 200_000
    export = services.compute(stored_form.export, loaded, stored["name"], query.rows, here=small)
    return reply(await export)


def _columns_of(store: Store, dataset_id: str | None) -> list[str]:
    """A model may have no dataset, or outlive it."""
    if dataset_id is None:
        return []
    try:
        return [column["name"] for column in store.datasets.get(dataset_id)["columns"]]
    except NotFound:
        return []
