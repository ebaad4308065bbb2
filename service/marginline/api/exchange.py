"""What an endpoint is given."""

from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.types import Receive, Scope

from marginline.api.guard import Access, require
from marginline.api.replies import CSV, JSON
from marginline.api.services import Services, in_thread
from marginline.data import Table
from marginline.worker.calls import Kept


class Exchange(Request):
    """A request, and the services that answer it."""

    services: Services

    def __init__(self, scope: Scope, receive: Receive) -> None:
        super().__init__(scope, receive)
        self._raw_headers: dict[bytes, bytes] = dict(scope["headers"])

    def header(self, name: str) -> str:
        """Empty if absent. Quicker than `headers.get`, which raises and catches for that."""
        return self._raw_headers.get(name.lower().encode(), b"").decode("latin-1")

    @property
    def id(self) -> str:
        return str(self.scope["marginline.request_id"])

    @property
    def wants_csv(self) -> bool:
        return CSV in self.header("accept").partition(JSON)[0]

    async def dataset(self, id: str) -> tuple[dict[str, Any], Kept[Table]]:
        """A stored dataset's document and table, which the read key may not reach by any route."""
        require(self.scope, Access.FULL)
        datasets = self.services.store.datasets
        # Asks the store first, because a worker may still hold a dataset that was deleted.
        document = await in_thread(datasets.get, id)
        return document, Kept(id, partial(datasets.load, id), Table.from_bytes)
