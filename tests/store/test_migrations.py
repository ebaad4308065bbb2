"""Upgrading a store in which some rows are damaged."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.faults import calls
from tests.server import Server
from tests.store.test_every_kind import FOLDERS


@pytest.mark.parametrize("damage", [b"\xff{", b'{"spec": 1}'])
def test_damaged_rows_stay_as_they_are_and_the_rest_are_upgraded(tmp_path, damage):
    shutil.unpack_archive(FOLDERS["0.1.0"] / "store.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "marginline.db")) as database, database:
        ids = {}
        for table in ("datasets", "models"):
            change = f"UPDATE {table} SET document = ? WHERE serial = 1 RETURNING id"
            [(ids[table],)] = database.execute(change, [damage])
        change = "UPDATE jobs SET request = ? WHERE state = 'running' RETURNING id"
        [(job,)] = database.execute(change, [damage])

    with Server("--data-dir", tmp_path, "--workers", 1) as server:
        for table, id in ids.items():
            assert "damaged" in server.client.get(f"/{table}/{id}").json()["detail"]
        assert "damaged" in calls.ended(server.client, job)["error"]["detail"]
        assert server.client.get("/models/hard").json()["diagnostics"] == []

    with closing(sqlite3.connect(tmp_path / "marginline.db")) as database:
        for table, id in ids.items():
            found = database.execute(f"SELECT document FROM {table} WHERE id = ?", [id])
            assert found.fetchall() == [(damage,)]
