"""What routes ask FastAPI for. Each is `async`, or it would cost a trip to a thread."""

from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import Annotated, Any, get_type_hints

from fastapi import Depends, Path, Request
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase
from pydantic import BaseModel

from marginline.api.bodies import Body
from marginline.api.guard import Access, require
from marginline.api.services import Services, client, in_thread
from marginline.data import Table
from marginline.data.summary import Size
from marginline.schemas.queries import StrictQuery
from marginline.schemas.validation import validate_query
from marginline.worker.calls import Kept


class KeyCheck(SecurityBase):
    """Gives the services to a request that has the key for them, and a sound query."""

    scheme_name = "key"
    model = HTTPBearer(description="Needed only if the server has a key")

    def __init__(self, needed: Access) -> None:
        self._needed = needed

    async def __call__(self, request: Request) -> Services:
        require(request.scope, self._needed)
        return await open_services(request)


async def open_services(request: Request) -> Services:
    # FastAPI would let an unknown or repeated name pass, and only look after reading the body.
    if request.scope["query_string"]:
        _check_query(request, request.query_params.multi_items())
    client.set(request.receive)
    services: Services = request.app.state.services.open()
    return services


async def received_body(request: Request) -> AsyncIterator[Body]:
    with ExitStack() as cleanup:
        yield await read_body(request, cleanup)


async def read_body(request: Request, cleanup: ExitStack) -> Body:
    body: Body = await request.app.state.receiver.receive(request, cleanup)
    if body.parameters:
        _check_query(request, body.parameters)
    return body


read_key, full_key = KeyCheck(Access.READ), KeyCheck(Access.FULL)

WithNoKey = Annotated[Services, Depends(open_services)]
WithReadKey = Annotated[Services, Depends(read_key)]
WithFullKey = Annotated[Services, Depends(full_key)]
# List it after the services, so that no body is read before the key is checked.
ReceivedBody = Annotated[Body, Depends(received_body, scope="function")]

DatasetId = Annotated[str, Path(description="A dataset's id")]
JobId = Annotated[str, Path(description="A job's id")]
ModelId = Annotated[
    str, Path(description="A model's id, or a name: its pinned model, or else its newest")
]


async def stored_dataset(request: Request, services: Services, id: str) -> tuple[Size, Kept[Table]]:
    """A dataset's size and table, which the read key may not reach by any route."""
    require(request.scope, Access.FULL)
    datasets = services.store.datasets
    # Asks the store first, because a worker may still hold a dataset that was deleted.
    size = await in_thread(datasets.size, id)
    return size, Kept(id, partial(datasets.load, id), Table.from_bytes, size.cells)


def _check_query(request: Request, given: Sequence[tuple[str, str]]) -> None:
    validate_query(_query_schema(request.scope["endpoint"]), given)


@cache
def _query_schema(endpoint: Any) -> type[BaseModel]:
    schema: type[BaseModel] = get_type_hints(endpoint).get("query", StrictQuery)
    return schema
