from starlette.responses import Response

from marginline.api.bodies import Body
from marginline.api.exchange import Exchange
from marginline.api.replies import CSV, created, reply
from marginline.api.route import Routes
from marginline.api.services import in_thread
from marginline.api.work import datasets as work
from marginline.data import Table
from marginline.errors import InvalidInput, QueueFull, TooLarge
from marginline.schemas.bodies import Generate, InlineDataset
from marginline.schemas.queries import PageQuery, RowsQuery, UploadQuery
from marginline.schemas.responses import Dataset, DatasetPage, RowPage

route = Routes("datasets")


@route("POST /datasets", status=201, takes=InlineDataset, takes_files=True, answers=Dataset)
async def create_dataset(exchange: Exchange, query: UploadQuery, body: Body) -> Response:
    """Store a dataset.

    Send JSON, or a file (delimited text, xlsx, Parquet, LIBSVM text, JSON lines or pandas' JSON)
    as the raw body or as the multipart field `file`. Any of them may be compressed with gzip.
    """
    services, is_json = exchange.services, body.is_json(query)
    if not is_json and body.lost_line_ends:
        raise InvalidInput(
            "The file came as one line, as `curl -d @file` sends it. Use --data-binary @file."
        )
    dataset, name = await services.compute(
        work.from_json if is_json else work.from_file,
        body.content,
        query.options(body.charset),
        services.limits,
        here=is_json and body.small,
    )
    stored = await in_thread(services.store.datasets.add, dataset, query.name or name)
    return created(exchange.scope, "datasets", stored)


@route("POST /datasets/generate", status=201, takes=Generate, answers=Dataset)
async def generate_dataset(exchange: Exchange, body: Body) -> Response:
    """Generate a dataset.

    Every kind has two features. `fixed_covariance` with no other field is the 600 reference rows.
    """
    services = exchange.services
    request = await services.compute(
        work.generation, body.content, services.limits, here=body.small
    )
    few = (request.rows or 0) <= 10_000
    dataset = await services.compute(work.generated, request, services.limits, here=few)
    stored = await in_thread(services.store.datasets.add, dataset, request.name)
    return created(exchange.scope, "datasets", stored)


@route("GET /datasets", answers=DatasetPage)
async def list_datasets(exchange: Exchange, query: PageQuery) -> Response:
    """List datasets, newest first."""
    return reply(await in_thread(exchange.services.store.datasets.list, query.limit, query.cursor))


@route("GET /datasets/{dataset_id}", answers=Dataset)
async def get_dataset(exchange: Exchange, dataset_id: str) -> Response:
    """Read a dataset's columns and classes."""
    return reply(await in_thread(exchange.services.store.datasets.get, dataset_id))


@route("DELETE /datasets/{dataset_id}", status=204)
async def delete_dataset(exchange: Exchange, dataset_id: str) -> Response:
    """Delete a dataset.

    Its models, and jobs under way, are not affected.
    """
    await in_thread(exchange.services.store.datasets.delete, dataset_id)
    return Response(status_code=204)


@route(
    "GET /datasets/{dataset_id}/rows",
    answers=RowPage,
    answers_as=[CSV],
    raises=[TooLarge, QueueFull],
)
async def list_rows(exchange: Exchange, dataset_id: str, query: RowsQuery) -> Response:
    """Read a dataset's rows.

    A page of records, or all the rows as CSV with `Accept: text/csv`.
    """
    services = exchange.services
    _, table = await exchange.dataset(dataset_id)
    if exchange.wants_csv:
        return Response(
            await services.compute(Table.to_csv, table, services.limits), media_type=CSV
        )
    return reply(await services.compute(work.page_of_rows, table, query))
