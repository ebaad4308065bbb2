import os
import socket
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient

from marginline import Settings, create_app
from tests.api.calls import TWO_POINTS, fit, ok


def complaint(*arguments, **variables):
    command = [sys.executable, "-m", "marginline.cli", "serve", "--in-memory", *arguments]
    run = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=60
    )
    assert run.returncode != 0
    assert "Traceback" not in run.stderr
    return run.stderr


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"port {port}" in complaint("--port", port)


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"MARGINLINE_WORKERS": "0"}, "MARGINLINE_WORKERS"),
        ({"MARGINLINE_API_KEY": "hush", "MARGINLINE_READ_KEY": "hush"}, "must differ"),
        ({"MARGINLINE_DATABASE_URL": "postgresql://me:hush@localhost/db"}, "Choose one"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_shown(variables, said):
    message = complaint(**variables)
    assert said in message
    assert "hush" not in message


@pytest.mark.slow
def test_one_app_can_be_started_again(tmp_path):
    app = create_app(Settings(data_dir=tmp_path, workers=1))
    with TestClient(app) as client:
        model = fit(client, TWO_POINTS)
    with TestClient(app) as client:
        assert ok(client.get("/models"))["items"] == [model]
        assert fit(client, model["dataset_id"])["separators"] == model["separators"]
