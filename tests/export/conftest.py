import sqlite3
from contextlib import closing

import duckdb
import pytest

from tests.store.fixtures import *  # noqa: F403


@pytest.fixture(scope="module")
def databases(postgres_server):
    import psycopg

    postgres_server.start()
    duck_settings = {"autoinstall_known_extensions": False}
    with (
        closing(sqlite3.connect(":memory:")) as lite,
        duckdb.connect(config=duck_settings) as duck,
        psycopg.connect(postgres_server.new_database(), autocommit=True) as postgres,
    ):
        duck.execute("SET max_expression_depth = 100")  # a model past the usual 1,000 is slow
        yield {"SQLite": lite, "DuckDB": duck, "PostgreSQL": postgres}
