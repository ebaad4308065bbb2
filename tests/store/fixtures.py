"""Stores of every kind. The conftest of each folder that needs them imports these."""

from contextlib import ExitStack, closing

import pytest

from marginline.settings import Settings
from marginline.store import Store
from tests.store.postgres import PostgresServer

__all__ = ["open_store", "postgres", "postgres_server", "settings", "store"]

POSTGRES = pytest.param("postgres", marks=pytest.mark.slow)

lasting = pytest.mark.parametrize("settings", ["sqlite", POSTGRES], indirect=True)
on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("settings", [POSTGRES], indirect=True)


@pytest.fixture(scope="session")
def postgres_server():
    with PostgresServer() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """Running, whatever the last test did to it."""
    postgres_server.start()
    return postgres_server


@pytest.fixture(params=["memory", "sqlite", POSTGRES])
def settings(request, tmp_path):
    if request.param == "postgres":
        return Settings(workers=2, database_url=request.getfixturevalue("postgres").new_database())
    return Settings(workers=2, in_memory=request.param == "memory", data_dir=tmp_path / "data")


@pytest.fixture
def open_store(settings):
    with ExitStack() as stack:
        yield lambda **changes: stack.enter_context(
            closing(Store(settings.model_copy(update=changes)))
        )


@pytest.fixture
def store(open_store):
    return open_store()
