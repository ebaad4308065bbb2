"""The event loop reads a body only if that is little work."""

import pytest

from marginline.api.work import datasets
from tests.api.calls import fit, ok, predict


def wide(columns):
    return {"X": [[0] * columns, [1] * columns], "y": [0, 1]}


@pytest.fixture
def built_here(monkeypatch):
    """The widths of the tables that this process, and not a worker, makes into datasets."""
    widths, packed = [], datasets.packed

    def noting(table, limits):
        widths.append(len(table.names))
        return packed(table, limits)

    monkeypatch.setattr(datasets, "packed", noting)
    return widths


def test_a_short_body_of_many_columns_goes_to_a_worker(client, built_here):
    for columns in (2, 3000):
        assert len(ok(client.post("/datasets", json=wide(columns)))["columns"]) == columns + 1
        assert len(fit(client, wide(columns))["features"]) == columns
    assert built_here == [3, 3]


def test_fewer_columns_are_too_many_if_they_hold_text(client, built_here):
    ok(client.post("/datasets", json=wide(100)))
    ok(client.post("/datasets", json={"X": [["1 kg"] * 100, ["2 kg"] * 100], "y": [0, 1]}))
    assert built_here == [101]


def test_wide_rows_are_predicted_wherever_they_are_read(client):
    model = fit(client, wide(3000))
    assert predict(client, model, X=[[1] * 3000])["labels"] == [1]
    assert predict(client, model, X=[[0] * 3000, [None] + [1] * 2999])["labels"] == [0, 1]
