"""A full disk, and a damaged file."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from marginline.limits import MB
from marginline.store.sqlite import FILE_NAME
from tests.faults import calls
from tests.server import Server


def on_a_small_disk(folder, size):
    """A prefix that mounts a tmpfs there, for that command alone."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    script = f'mount -t tmpfs -o size={size} tmpfs "$0" && exec "$@"'
    prefix = ["unshare", *as_root, "--mount", "sh", "-c", script, folder]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("a small disk needs a mount namespace, made with `unshare`")
    return prefix


def upload(client, megabytes):
    rows = megabytes * MB // 16
    return client.post("/datasets/generate", json={"kind": "moons", "rows": rows})


def assert_full(response):
    assert response.status_code == 507, response.text
    assert "disk is full" in response.json()["detail"]


def test_a_full_disk_refuses_writes_until_there_is_room_again(tmp_path):
    prefix = on_a_small_disk(tmp_path, 24 * MB)
    with Server("--data-dir", tmp_path, "--workers", 1, prefix=prefix) as server:
        client = server.client
        model = calls.fit(client)["id"]
        assert_full(upload(client, 60))
        stored = []
        while (response := upload(client, 3)).is_success:
            stored.append(response.json()["id"])
        assert_full(response)
        assert [dataset["id"] for dataset in calls.everything(client, "datasets")][:-1] == stored[
            ::-1
        ]
        assert calls.scores(client, model)
        for id in stored:
            assert client.delete(f"/datasets/{id}").is_success
        assert upload(client, 3).is_success


def test_a_job_fails_clearly_when_something_else_fills_the_disk(tmp_path):
    prefix = on_a_small_disk(tmp_path, 64 * MB)
    with Server("--data-dir", tmp_path, "--workers", 1, prefix=prefix) as server:
        client = server.client
        model = calls.fit(client)["id"]
        id = calls.under_way(client, *calls.slow_training(client))
        filler = Path(f"/proc/{server.process.pid}/root{tmp_path}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(64 * MB))
        assert_full(client.post("/svm/fit", json={"dataset": calls.TWO_ROWS}))
        client.get(f"/jobs/{id}/events")  # ends when the job's work does
        assert calls.scores(client, model)
        filler.unlink()
        assert calls.ended(client, id)["error"]["status"] == 507
        assert calls.fit(client)
        assert len(calls.everything(client, "models")) == 2


def test_a_write_that_fails_half_way_spoils_nothing(tmp_path):
    with Server("--data-dir", tmp_path, "--workers", 1) as server:
        model = calls.fit(server.client)["id"]
        expected = calls.scores(server.client, model)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (6 * MB, -1))
        assert_full(upload(server.client, 12))
        assert upload(server.client, 3).is_success
        server.kill()
    with Server("--data-dir", tmp_path, "--workers", 1) as server:
        assert calls.scores(server.client, model) == expected
        assert len(calls.everything(server.client, "datasets")) == 2


def test_a_model_damaged_on_disk_is_named_and_never_predicts(tmp_path):
    with Server("--data-dir", tmp_path, "--workers", 1) as server:
        sound = calls.fit(server.client)["id"]
        doomed = calls.fit(server.client, dataset={"X": [[0, 0], [7, 11]], "y": [0, 1]})
    file = tmp_path / FILE_NAME
    weights = np.array(doomed["separators"][0]["weights"])
    assert weights.tobytes() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(weights.tobytes(), (-weights).tobytes()))
    with Server("--data-dir", tmp_path, "--workers", 1) as server:
        refusal = server.client.post(f"/models/{doomed['id']}/predict", json={"X": [[0, 0]]}).json()
        assert refusal["title"] == "Damaged record"
        assert doomed["id"] in refusal["detail"]
        assert calls.scores(server.client, sound)
        assert server.client.delete(f"/models/{doomed['id']}").is_success
