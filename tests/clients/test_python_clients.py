"""KServe's client and a generated one, each run as a program against a real server."""

import json
from pathlib import Path

import pytest

from tests.api.calls import TWO_POINTS, ok

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent


def test_kserve_predicts_and_shows_the_cause_of_an_error(run_apart, server, job):
    seen = json.loads(run_apart("python", HERE / "with_kserve.py", server.url))
    expected = ok(server.client.post("/models/demo/predict", json={"X": TWO_POINTS["X"]}))
    assert seen["ready"] == [True, True, True, False]
    assert seen["scores"] == [expected["scores"]] * 2
    assert [message.startswith(detail) for message, detail in seen["errors"]] == [True, True]


def test_a_generated_client_reads_events_pictures_and_exports(run_apart, server, job):
    run_apart(
        *("openapi-python-client", "generate", "--fail-on-warning", "--meta", "none"),
        *("--path", HERE.parents[1] / "openapi/openapi.json", "--output-path", "generated"),
    )
    seen = json.loads(run_apart("python", HERE / "with_generated.py", server.url, job["id"]))
    for route, content in seen["files"].items():
        assert bytes.fromhex(content) == server.client.get(f"/models/demo/{route}").content, route
    assert seen["events"] == server.client.get(f"/jobs/{job['id']}/events").text
    assert (len(seen["files"]), seen["imported"], seen["rows"]) == (7, "copy", 2)
