"""The application inside another: a host's dependencies, routes, handlers and paths."""

import re

import psutil
import pytest
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import PlainTextResponse
from fastapi.routing import APIRoute, iter_route_contexts
from fastapi.testclient import TestClient

from marginline import Settings, create_app
from marginline.api.dependencies import read_key
from marginline.api.guard import Access, grant
from tests.api.calls import TWO_POINTS, fit, ok, predict, refused

HEALTH = {"/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"}
PAGES = ["/", "/docs", "/openapi.json", "/dashboard/main.js", "/static-offline-docs/favicon.png"]
SCORING = ["/models/x/predict", "/v2/models/x/infer"]
USER = {"X-User": "someone"}


async def signed_in(request: Request):
    if "x-user" not in request.headers:
        raise HTTPException(401, "Sign in first.", {"WWW-Authenticate": "Cookie"})


def application(*dependencies, **settings):
    settings = Settings(in_memory=True, workers=1, **settings)
    return create_app(settings, dependencies=[Depends(each) for each in dependencies])


def operations(app):
    return [(method, path) for path, each in app.openapi()["paths"].items() for method in each]


@pytest.fixture(scope="module")
def hosted():
    app = application(signed_in)

    @app.get("/greeting")
    async def greeting(name: str):
        return f"Hello, {name}"

    with TestClient(app) as client:
        yield client


def test_every_operation_is_a_fastapi_route(client):
    routes = [
        (method.lower(), each.path)
        for each in iter_route_contexts(client.app.routes)
        if isinstance(each.original_route, APIRoute) and each.include_in_schema
        for method in each.methods
    ]
    assert sorted(routes) == sorted(operations(client.app))
    assert len(routes) >= 38


def test_a_dependency_refuses_everything_but_health(hosted):
    for method, path in [*operations(hosted.app), *(("get", page) for page in PAGES)]:
        response = hosted.request(method, re.sub(r"{\w+}", "x", path))
        if path in HEALTH:
            ok(response)
        else:
            assert refused(response, 401) == "Sign in first.", path
            assert response.headers["WWW-Authenticate"] == "Cookie"


def test_those_whom_the_dependency_lets_in_are_served(hosted):
    user = TestClient(hosted.app, headers=USER)
    model = fit(user, TWO_POINTS)
    assert predict(user, model, X=[[6, 8]])["labels"] == [1]
    tensor = {"name": "rows", "shape": [1, 2], "datatype": "FP64", "data": [6, 8]}
    inferred = ok(user.post(f"/v2/models/{model['id']}/infer", json={"inputs": [tensor]}))
    assert inferred["outputs"][0]["data"] == [1]
    assert [user.get(page).status_code for page in PAGES] == [200] * len(PAGES)


def test_a_route_of_the_hosts_is_served_and_described(hosted):
    assert ok(hosted.get("/greeting?name=you", headers=USER)) == "Hello, you"
    assert hosted.get("/greeting", headers=USER).json()["detail"][0]["loc"] == ["query", "name"]
    assert "/greeting" in ok(hosted.get("/openapi.json", headers=USER))["paths"]


@pytest.mark.parametrize("path", SCORING)
def test_scoring_runs_overrides_and_the_dependencies_of_a_router(path):
    app = application()
    app.dependency_overrides[read_key] = signed_in
    refused(TestClient(app).post(path), 401)

    outer = FastAPI()
    outer.include_router(application().router, dependencies=[Depends(signed_in)])
    assert TestClient(outer).post(path).status_code == 401


def test_a_dependency_can_stand_in_for_the_key():
    async def reader(request: Request):
        grant(request, Access.READ)

    app = application(reader, api_key="secret")
    with TestClient(app, base_url="http://svm.example", client=("203.0.113.9", 1)) as remote:
        ok(remote.get("/models"))
        refused(remote.get("/datasets"), 403)


def test_a_hosts_middleware_and_handlers_apply():
    async def out_of_credit():
        raise LookupError

    app = application(out_of_credit)
    app.add_exception_handler(LookupError, lambda *_: PlainTextResponse("Pay", 402))

    @app.middleware("http")
    async def mark(request, call_next):
        response = await call_next(request)
        response.headers["X-Host"] = "yes"
        return response

    response = TestClient(app).post(SCORING[0])
    assert (response.status_code, response.headers["X-Host"]) == (402, "yes")


def test_a_fault_is_a_problem_that_a_page_can_read():
    client = TestClient(application(lambda: 1 / 0), raise_server_exceptions=False)
    response = client.get("/models", headers={"Origin": "http://localhost:5173"})
    assert response.headers["X-Request-ID"] in refused(response, 500)
    assert response.headers["Access-Control-Allow-Origin"] == "http://localhost:5173"


def works_under(client, prefix, root):
    """`prefix` starts the paths that arrive, and `root` those that are handed out."""
    made = client.post(f"{prefix}/svm/fit", json={"dataset": TWO_POINTS})
    path = f"/models/{ok(made, 201)['id']}"
    assert made.headers["Location"] == root + path
    assert ok(client.post(f"{prefix}{path}/predict", json={"X": [[6, 8]]}))["labels"] == [1]
    assert client.head(f"{prefix}{path}/margins").status_code == 200
    assert client.put(prefix + path).headers["Allow"] == "DELETE, GET, HEAD"
    assert "error" in client.get(f"{prefix}/v2/models/none").json()
    assert [client.get(prefix + page).status_code for page in PAGES] == [200] * len(PAGES)
    assert f"{root}/openapi.json" in client.get(f"{prefix}/docs").text
    assert ok(client.get(f"{prefix}/openapi.json"))["servers"] == [{"url": root}]


@pytest.mark.parametrize("prefix", ["/model", ""], ids=["kept", "stripped by a proxy"])
def test_under_a_root_path_that_starts_like_a_route(client, prefix):
    works_under(TestClient(client.app, root_path="/model"), prefix, "/model")


def test_mounted_it_starts_and_stops_with_the_host():
    app = application()
    host = FastAPI(lifespan=app.router.lifespan_context)
    host.mount("/ml", app)
    before = set(psutil.Process().children())
    with TestClient(host) as client:
        works_under(client, "/ml", "/ml")
        workers = set(psutil.Process().children()) - before
        assert workers
    assert not any(worker.is_running() for worker in workers)
