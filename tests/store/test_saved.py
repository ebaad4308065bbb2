"""What each release stored and exported still works. `save.py` made the folders."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.faults import calls
from tests.server import Server
from tests.store.save import LARGE_X, LARGE_Y, predict

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("saved/*/predictions.json"))


def assert_same(answer, saved, tolerance=1e-9):
    assert answer["labels"] == saved["labels"]
    np.testing.assert_allclose(answer["scores"], saved["scores"], atol=tolerance)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)
def test_a_saved_store_and_export_predict_the_same_and_its_jobs_go_on(folder, tmp_path):
    shutil.unpack_archive(folder / "store.zip", tmp_path)
    saved = json.loads((folder / "predictions.json").read_text())
    with Server("--data-dir", tmp_path, "--workers", 2) as server:
        client = server.client
        for name, answer in saved.items():
            assert_same(predict(client, name), answer)
        imported = calls.post(
            client, "/models/import", json.loads((folder / "rbf.json").read_text())
        )
        assert_same(predict(client, imported["id"]), saved["rbf"])
        queued = calls.ended(client, calls.everything(client, "jobs")[0]["id"])
        assert_same(predict(client, queued["model_id"]), saved["linear"], tolerance=1e-4)
        [large] = (each for each in calls.everything(client, "datasets") if each["name"] == "large")
        rows = client.get(f"/datasets/{large['id']}/rows", headers={"Accept": "text/csv"}).text
        table = np.loadtxt(rows.splitlines(), delimiter=",", skiprows=1)
        np.testing.assert_array_equal(table, np.column_stack([LARGE_X, LARGE_Y]))
