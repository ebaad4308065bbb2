import sqlite3
from contextlib import closing

import duckdb
import pytest

from tests.store.fixtures import *  # noqa: F403


@pytest.fixture(scope="module")
def databases(postgres_server):
    import psycopg

    postgres_server.start()
    with (
        closing(sqlite3.connect(":memory:")) as lite,
        duckdb.connect(config={"autoinstall_known_extensions": False}) as duck,
        psycopg.connect(postgres_server.new_database(), autocommit=True) as postgres,
    ):
        yield {"SQLite": lite, "DuckDB": duck, "PostgreSQL": postgres}
