"""Every route and method, with no key, the read key, a foreign Host and a foreign Origin."""

import asyncio
import json
import re
import stat

import httpx
import pytest
from fastapi.testclient import TestClient

from marginline import Settings, create_app
from marginline.errors import CannotStart
from tests.api.calls import TWO_POINTS, fit, ok, refused
from tests.server import Server

KEY, READ_KEY = "full-secret", "read-secret"
METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
PAGES = ["/", "/docs", "/openapi.json", "/dashboard/index.html"]
OPEN = {"/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"}
READABLE = re.compile(
    r"GET /(models|names|jobs|v2)(?!.*export).*"
    r"|POST .*/(predict|evaluate|explain|rank|infer|preview)"
)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def routes(client):
    paths = ok(client.get("/openapi.json"))["paths"]
    return [
        (method.upper(), re.sub(r"{\w+}", "x", path)) for path in paths for method in paths[path]
    ]


def every_request(client):
    return [
        (method, path)
        for path in {*dict(map(reversed, routes(client))), *PAGES}
        for method in METHODS
    ]


@pytest.fixture(scope="module")
def keyed():
    origins = "https://app.example, https://other.example/"
    with Server("--in-memory", API_KEY=KEY, READ_KEY=READ_KEY, CORS_ORIGINS=origins) as server:
        del server.client.headers["Authorization"]
        yield server


@pytest.fixture(scope="module")
def keyless():
    with Server("--in-memory") as server:
        yield server.client


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), bearer(KEY[:-1]), {"Authorization": KEY}])
def test_without_the_key_only_health_and_static_pages_answer(keyed, headers):
    served = routes(keyed.client)
    for method, path in every_request(keyed.client):
        response = keyed.client.request(method, path, headers=headers)
        reading = "GET" if method == "HEAD" else method
        if reading == "GET" and (path in OPEN or path in PAGES):
            assert response.status_code == 200, path
        elif (reading, path) in served:
            assert response.status_code == 401, (method, path)
            assert response.headers["WWW-Authenticate"] == "Bearer"
        else:  # /models/import is also a model's name
            assert response.status_code in (401, 405), (method, path)


def test_the_read_key_cannot_write_export_or_reach_datasets(keyed):
    for method, path in routes(keyed.client):
        status = keyed.client.request(method, path, headers=bearer(READ_KEY)).status_code
        if path in OPEN or READABLE.fullmatch(f"{method} {path}"):
            assert status in (200, 404, 422), (method, path)
        else:
            assert status == 403, (method, path)
        assert keyed.client.request(method, path, headers=bearer(KEY)).status_code in (
            200,
            404,
            422,
        )


def test_the_read_key_works_on_inline_rows_only(keyed):
    def post(path, key=READ_KEY, **body):
        return keyed.client.post(path, json=body, headers=bearer(key))

    model = ok(post("/svm/fit", KEY, dataset=TWO_POINTS))
    url, stored = f"/models/{model['id']}", model["dataset_id"]
    assert ok(post(f"{url}/predict", X=[[6, 8]]))["labels"] == [1]
    for path in (f"{url}/evaluate", "/svm/preview"):
        ok(post(path, dataset=TWO_POINTS))
    for path in (f"{url}/predict", f"{url}/evaluate", "/svm/preview"):
        refused(post(path, dataset=stored), 403)
    refused(post("/svm/preview", dataset=TWO_POINTS, validation_dataset=stored), 403)


@pytest.mark.parametrize(
    "host", ["evil.example", "localhost.evil.example", "testserver", "127.0.0.1.x"]
)
def test_with_no_key_a_foreign_host_gets_nothing(keyless, host):
    for method, path in every_request(keyless):
        assert keyless.request(method, path, headers={"Host": host}).status_code == 403


def test_with_a_key_any_host_will_do(keyed):
    ok(keyed.client.get("/models", headers={"Host": "svm.example", **bearer(KEY)}))


@pytest.mark.parametrize(
    "origin", ["https://evil.example", "null", "http://localhost.evil.example"]
)
def test_a_foreign_origin_can_neither_write_nor_read(keyless, keyed, origin):
    for client, key in ((keyless, {}), (keyed.client, bearer(KEY))):
        for method, path in every_request(client):
            response = client.request(method, path, headers={"Origin": origin, **key})
            assert "access-control-allow-origin" not in response.headers
            assert method in ("GET", "HEAD") or response.status_code == 403


@pytest.mark.parametrize(
    "origin", ["http://localhost:5173", "http://[::1]", "https://other.example"]
)
def test_local_and_listed_origins_are_let_in(keyed, origin):
    asks = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = keyed.client.options("/datasets", headers={"Origin": origin, **asks})
    assert preflight.headers["Access-Control-Allow-Origin"] == origin
    for key, status in ((bearer(KEY), 201), ({}, 401)):
        response = keyed.client.post(
            "/datasets", json=TWO_POINTS, headers={"Origin": origin, **key}
        )
        assert (response.status_code, response.headers["Access-Control-Allow-Origin"]) == (
            status,
            origin,
        )
        assert "Location, ETag, Retry-After" in response.headers["Access-Control-Expose-Headers"]


def test_with_no_key_a_remote_client_is_refused_however_the_app_is_run():
    app = create_app(Settings(in_memory=True))
    remote = TestClient(app, base_url="http://localhost", client=("203.0.113.9", 1))
    assert "MARGINLINE_API_KEY" in refused(remote.get("/models"), 403)


def test_the_asgi_transport_of_httpx_is_local(client):
    async def ask():
        transport = httpx.ASGITransport(client.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as local:
            return await local.get("/models")

    ok(asyncio.run(ask()))


def test_a_read_key_alone_is_refused():
    with pytest.raises(CannotStart, match="API_KEY"):
        create_app(Settings(read_key="r"))


def test_beyond_loopback_a_key_is_made_kept_and_printed_once(tmp_path):
    with Server("--host", "0.0.0.0", "--data-dir", tmp_path) as server:
        key = (tmp_path / "api-key").read_text().strip()
        assert key in server.log
        assert stat.S_IMODE((tmp_path / "api-key").stat().st_mode) == 0o600
        refused(server.client.get("/models"), 401)
    with Server("--host", "0.0.0.0", "--data-dir", tmp_path) as server:
        ok(server.client.get("/models", headers=bearer(key)))
        assert key not in server.log


def test_logs_are_json_with_request_ids_and_no_keys(keyed):
    headers = {"X-Request-ID": "trace-1", **bearer(KEY)}
    response = keyed.client.get(f"/models?key={READ_KEY}", headers=headers)
    assert response.headers["X-Request-ID"] == "trace-1"
    keyed.client.get("/health/live")
    lines = [json.loads(line) for line in keyed.log.splitlines()[1:]]
    [line] = [line for line in lines if line.get("request_id") == "trace-1"]
    assert (line["method"], line["path"], line["status"]) == ("GET", "/models", 422)
    assert "secret" not in keyed.log


def test_metrics_count_routes_not_urls(keyless):
    model = fit(keyless, TWO_POINTS)
    keyless.get(f"/models/{model['id']}")
    text = keyless.get("/metrics").text
    assert '_count{method="GET",route="/models/{model_id}",status="200"} 1.0' in text
    assert 'marginline_jobs{state="queued"} 0.0' in text
    assert model["id"] not in text
