from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from marginline.api.dependencies import (
    DatasetId,
    ReceivedBody,
    WithFullKey,
    stored_dataset,
)
from marginline.api.description import (
    BODY_ERRORS,
    KEYED_ERRORS,
    NOT_FOUND,
    TEXT,
    answers_as,
    raises,
    takes,
)
from marginline.api.replies import CSV, created, reply, wants_csv
from marginline.api.services import in_thread
from marginline.api.work import datasets as work
from marginline.api.work.bodies import checked
from marginline.data.output import to_csv
from marginline.errors import InvalidInput, QueueFull, TooLarge
from marginline.schemas.bodies import Generate, InlineDataset
from marginline.schemas.queries import FeaturesQuery, PageQuery, RowsQuery, UploadQuery
from marginline.schemas.responses import Dataset, DatasetPage, DefaultFeatures, RowPage

router = APIRouter(tags=["datasets"], responses=KEYED_ERRORS)


@router.post(
    "/datasets",
    status_code=201,
    response_model=Dataset,
    responses=BODY_ERRORS,
    openapi_extra=takes(InlineDataset, files=True),
)
async def create_dataset(
    request: Request,
    services: WithFullKey,
    query: Annotated[UploadQuery, Query()],
    body: ReceivedBody,
) -> Response:
    """Store a dataset.

    Send JSON, or a file (delimited text, xlsx, Parquet, LIBSVM text, JSON lines or pandas' JSON)
    as the raw body or as the multipart field `file`. Any of them may be compressed with gzip.
    """
    query = body.completed(query)
    options = query.options(body.charset)
    if body.is_json(query):
        dataset, name = await services.read(work.from_json, body, options)
    elif body.lost_line_ends:
        raise InvalidInput(
            "The file came as one line, as `curl -d @file` sends it. Use --data-binary @file."
        )
    else:
        dataset, name = await services.compute(
            work.from_file, body.content, options, services.limits
        )
    stored = await in_thread(services.store.datasets.add, dataset, query.name or name)
    return created(request.scope, "datasets", stored)


@router.post(
    "/datasets/generate",
    status_code=201,
    response_model=Dataset,
    responses=BODY_ERRORS,
    openapi_extra=takes(Generate),
)
async def generate_dataset(request: Request, services: WithFullKey, body: ReceivedBody) -> Response:
    """Generate a dataset.

    Every kind has two features. `fixed_covariance` with no other field is the 600 reference rows.
    """
    wanted = await services.read(checked, body, Generate)
    few = (wanted.rows or 0) <= 10_000
    dataset = await services.compute(
        work.generated, wanted, services.limits, here=few, large=not few
    )
    stored = await in_thread(services.store.datasets.add, dataset, wanted.name)
    return created(request.scope, "datasets", stored)


@router.get("/datasets", response_model=DatasetPage)
async def list_datasets(services: WithFullKey, query: Annotated[PageQuery, Query()]) -> Response:
    """List datasets, newest first."""
    return reply(await in_thread(services.store.datasets.list, query.limit, query.cursor))


@router.get("/datasets/{dataset_id}", response_model=Dataset, responses=NOT_FOUND)
async def get_dataset(services: WithFullKey, dataset_id: DatasetId) -> Response:
    """Read a dataset's columns and classes."""
    return reply(await in_thread(services.store.datasets.get, dataset_id))


@router.delete("/datasets/{dataset_id}", status_code=204, responses=NOT_FOUND)
async def delete_dataset(services: WithFullKey, dataset_id: DatasetId) -> Response:
    """Delete a dataset.

    Its models, and jobs under way, are not affected.
    """
    await in_thread(services.store.datasets.delete, dataset_id)
    return Response(status_code=204)


@router.get(
    "/datasets/{dataset_id}/features",
    response_model=DefaultFeatures,
    responses=NOT_FOUND | raises(TooLarge, QueueFull),
)
async def get_default_features(
    request: Request,
    services: WithFullKey,
    dataset_id: DatasetId,
    query: Annotated[FeaturesQuery, Query()],
) -> Response:
    """Ask which columns a fit would use, and why it would leave out the others."""
    _, table = await stored_dataset(request, services, dataset_id)
    return reply(await services.compute(work.default_features, table, query, services.limits))


@router.get(
    "/datasets/{dataset_id}/rows",
    response_model=RowPage,
    responses=NOT_FOUND | raises(TooLarge, QueueFull) | answers_as(CSV, TEXT),
)
async def list_rows(
    request: Request,
    services: WithFullKey,
    dataset_id: DatasetId,
    query: Annotated[RowsQuery, Query()],
) -> Response:
    """Read a dataset's rows.

    A page of records, or all the rows as CSV with `Accept: text/csv`.
    """
    _, table = await stored_dataset(request, services, dataset_id)
    if wants_csv(request):
        return reply(await services.compute(to_csv, table, services.limits), media_type=CSV)
    return reply(await services.compute(work.page_of_rows, table, query))
