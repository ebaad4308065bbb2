"""The description is current, and true of a real server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api.calls import TWO_POINTS, fit, generate, ok, train
from tests.server import Server

DESCRIPTION = json.loads((Path(__file__).parents[2] / "openapi/openapi.json").read_text())
OPERATIONS = [
    (method, path, operation)
    for path, methods in DESCRIPTION["paths"].items()
    for method, operation in methods.items()
]


def test_the_committed_description_is_current(client):
    assert ok(client.get("/openapi.json")) == DESCRIPTION, "run `make openapi`"


def test_operation_ids_are_distinct():
    assert len({operation["operationId"] for *_, operation in OPERATIONS}) == len(OPERATIONS)


def examples():
    for method, path, operation in OPERATIONS:
        for media, content in operation.get("requestBody", {}).get("content", {}).items():
            name = content["schema"].get("$ref", "").rpartition("/")[2]
            schema = DESCRIPTION["components"]["schemas"].get(name, {})
            bodies = [json.dumps(example) for example in schema.get("examples", [])]
            for body in [content["example"]] if "example" in content else bodies:
                yield method, path, media, body


@pytest.mark.parametrize(("method", "path", "media", "body"), list(examples()))
def test_an_example_works(client, method, path, media, body):
    url = path.format(model_id=fit(client, TWO_POINTS)["id"])
    ok(client.request(method, url, content=body, headers={"Content-Type": media}))


def test_generated_requests_meet_no_fault_and_no_undescribed_answer(tmp_path):
    # Small limits keep each generated request short.
    limits = {"MAX_ROWS": 2000, "MAX_EPOCHS": 60, "MAX_RESOLUTION": 120, "TIME_LIMIT": 60}
    with Server("--in-memory", **limits) as server:
        dataset = generate(server.client, "blobs", rows=60)
        known = {
            "datasets": [dataset],
            "models": [
                fit(server.client, dataset)["id"],
                fit(server.client, dataset, kernel="rbf")["id"],
                train(server.client, TWO_POINTS, epochs=2)["id"],
            ],
            "jobs": [job["id"] for job in ok(server.client.get("/jobs"))["items"]],
        }
        (tmp_path / "schemathesis.toml").write_text(configuration(known))
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--seed", "1", "--generation-database", "none", "--suppress-health-check", "all"),
            *("--phases", os.environ.get("MARGINLINE_TEST_PHASES", "examples,fuzzing")),
            *("--max-examples", os.environ.get("MARGINLINE_TEST_EXAMPLES", "15")),
            "--checks",
            "not_a_server_error,status_code_conformance,content_type_conformance,"
            "response_schema_conformance",
        ]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout[-1500:])
    assert run.returncode == 0, run.stdout + run.stderr


def configuration(known):
    """Most requests name things that exist, except deletions, which would end that."""
    lines = [f"[dictionaries.{name}]\nvalues = {json.dumps(ids)}" for name, ids in known.items()]
    lines += ['[[operations]]\nexclude-method = "DELETE"\n[operations.parameters]']
    places = {"path.dataset_id": "datasets", "path.model_id": "models", "path.job_id": "jobs"}
    for place, name in (places | {"body.dataset": "datasets"}).items():
        lines += [f'"{place}" = {{ dictionary = "{name}", probability = 0.9 }}']
    return "\n".join(lines)
