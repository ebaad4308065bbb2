"""Datasets, models and jobs as HTTP resources."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.api.calls import (
    ASYNC,
    TWO_POINTS,
    endless_job,
    events,
    fit,
    generate,
    ok,
    predict,
    read,
    refused,
    rows,
    train,
    upload,
    wait_for,
)

AS_CSV = {"Accept": "text/csv"}


@pytest.mark.parametrize("kind", [None, "application/json", "application/x-www-form-urlencoded"])
def test_json_needs_no_content_type(client, kind):
    body = json.dumps(TWO_POINTS | {"name": "two", "features": ["a", "b"]})
    response = client.post(
        "/datasets", content=body, headers={"Content-Type": kind} if kind else {}
    )
    dataset = ok(response, 201)
    assert ok(client.get(response.headers["Location"])) == dataset
    assert (dataset["name"], dataset["label"], dataset["classes"]) == ("two", "y", [0, 1])
    assert [column["name"] for column in dataset["columns"]] == ["a", "b", "y"]


def test_a_form_gives_its_fields_as_the_query_would(client):
    files = {"file": ("zip.csv", "zip;won\n01;1\n02;0\n")}
    dataset = ok(client.post("/datasets?type=zip:category", files=files, data={"label": "won"}))
    assert fit(client, dataset["id"])["terms"] == ["zip=01", "zip=02"]
    assert "file" in refused(client.post("/datasets", files={"table": "a\n1\n"}))


@pytest.mark.parametrize("how", ["json", "csv", "form"])
def test_a_body_too_large_for_memory_arrives_whole(client, how):
    X = np.random.default_rng(0).normal(size=(60_000, 10))
    text = "\n".join(",".join(map(repr, row)) + ",1" for row in X.tolist())
    sent = {
        "json": {"json": rows(X, [1] * len(X))},
        "csv": {"content": text},
        "form": {"files": {"file": text}},
    }
    dataset = ok(client.post("/datasets", **sent[how]))
    [last] = ok(client.get(f"/datasets/{dataset['id']}/rows?cursor=59999"))["items"]
    assert list(last.values()) == [*X[-1], 1]


@pytest.mark.parametrize("collection", ["datasets", "models", "jobs"])
def test_lists_are_paged_newest_first(client, collection):
    for _ in range(3):
        fit(client, TWO_POINTS)
    whole = ok(client.get(f"/{collection}?limit=3"))["items"]
    first = ok(client.get(f"/{collection}?limit=2"))
    second = ok(client.get(f"/{collection}", params={"limit": 1, "cursor": first["next"]}))
    assert first["items"] + second["items"] == whole
    assert whole[0]["created_at"] > whole[1]["created_at"] > whole[2]["created_at"]
    assert "cursor" in refused(client.get(f"/{collection}?cursor=nonsense"))


def test_rows_are_paged(client):
    url = f"/datasets/{generate(client)}/rows"
    first = ok(client.get(url, params={"limit": 599}))
    last = ok(client.get(url, params={"cursor": first["next"]}))
    assert list(first["items"][0].values()) == pytest.approx([-0.11476, -0.14605, 0], abs=1e-5)
    assert list(last["items"][0].values()) == pytest.approx([2.13224, 1.26225, 1], abs=1e-5)
    assert last["next"] is None


def test_csv_answers_hold_no_formulas(client):
    model = train(client, {"X": [[-1], [1]], "y": ["=1+1", "@x"], "features": ["+a"]})
    dataset = client.get(f"/datasets/{model['dataset_id']}/rows", headers=AS_CSV)
    assert list(csv.reader(io.StringIO(dataset.text)))[:2] == [["'+a", "y"], ["-1", "'=1+1"]]
    answer = client.post(f"/models/{model['id']}/predict", json={"X": [[-1]]}, headers=AS_CSV)
    assert answer.headers["content-type"].startswith("text/csv")
    [row] = csv.DictReader(io.StringIO(answer.text))
    assert row.keys() == {"label", "score", "probability"}
    assert (row["label"], float(row["score"])) == (
        "'=1+1",
        predict(client, model, X=[[-1]])["scores"][0],
    )


def test_a_model_outlives_its_dataset(client):
    model = fit(client, generate(client))
    before = read(client, model, "points")
    predict(client, model, dataset=model["dataset_id"])
    assert client.delete(f"/datasets/{model['dataset_id']}").status_code == 204
    assert read(client, model, "points") == before
    assert client.get(f"/models/{model['id']}/plot.png").content.startswith(b"\x89PNG")
    gone = {"dataset": model["dataset_id"]}
    for path in (f"/models/{model['id']}/predict", "/svm/fit", "/svm/preview"):
        assert model["dataset_id"] in refused(client.post(path, json=gone), 404)


def test_a_name_means_the_newest_model(client):
    name, url = "née <b>", "/models/née <b>/margins"
    old = fit(client, TWO_POINTS, name=name)
    first = client.get(url)
    cached = {"If-None-Match": first.headers["ETag"]}
    assert "no-cache" in first.headers["Cache-Control"]
    assert client.get(url, headers=cached).status_code == 304
    assert client.get(url + "?x_max=9", headers=cached).status_code == 200

    new = train(client, TWO_POINTS, name=name)
    assert ok(client.get(url, headers=cached))["model_id"] == new["id"]
    assert ok(client.get("/models", params={"name": name}))["items"] == [new, old]
    assert ok(client.get("/models", params={"name": name, "kind": "svm"}))["items"] == [old]
    assert "id" in refused(client.delete(f"/models/{name}"), 404)
    assert client.delete(f"/models/{new['id']}").status_code == 204
    assert ok(client.get(url))["model_id"] == old["id"]
    refused(client.get(f"/models/{new['id']}/margins"), 404)


def test_a_job_streams_its_progress_and_can_be_followed_again(client):
    body = {"dataset": generate(client, rows=100_000), "epochs": 600}
    response = client.post("/perceptron/train", json=body, headers=ASYNC)
    url = response.headers["Location"]
    assert url == f"/jobs/{ok(response, 202)['id']}"
    *progress, (name, _, job) = events(client.get(f"{url}/events"))
    assert (name, job["state"], job["progress"]) == ("job", "succeeded", 1)
    assert job == ok(client.get(url))

    history = read(client, {"id": job["model_id"]}, "history")
    assert len(progress) > 1
    for _, _, event in progress:
        assert event["weights"] == history["weights"][event["epoch"]]
        assert event["train_error"] == history["train_error"][event["epoch"] - 1]
    resumed = events(client.get(f"{url}/events", headers={"Last-Event-ID": progress[0][1]}))
    assert resumed[:-1] == progress[1:]


def test_a_failed_job_holds_its_problem_and_leaves_no_dataset(client):
    newest = ok(client.get("/datasets?limit=1"))
    inseparable = {"dataset": {"X": [[0], [1], [2]], "y": [0, 1, 0]}, "C": "hard"}
    job = ok(client.post("/svm/fit", json=inseparable, headers=ASYNC))
    job = wait_for(client, job, "failed")
    assert (job["error"]["status"], job["model_id"]) == (422, None)
    assert ok(client.get("/datasets?limit=1")) == newest


def test_cancelling_answers_the_client_that_waits(client):
    body = {"dataset": generate(client, rows=400_000), "epochs": 100_000}
    known = ok(client.get("/jobs?limit=1"))
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(client.post, "/perceptron/train", json=body)
        while (newest := ok(client.get("/jobs?limit=1"))) == known:
            assert not waiting.done()
        [job] = newest["items"]
        assert ok(client.post(f"/jobs/{job['id']}/cancel"))["state"] == "cancelled"
        assert job["id"] in refused(waiting.result(), 409)


def test_nothing_waits_for_a_long_job(client):
    job = wait_for(client, endless_job(client), "running")
    model = fit(client, TWO_POINTS)
    ok(client.post("/svm/preview", json={"dataset": TWO_POINTS}))
    assert client.get(f"/models/{model['id']}/plot.svg").is_success
    assert ok(client.get(f"/jobs/{job['id']}"))["state"] == "running"
    client.post(f"/jobs/{job['id']}/cancel")


def test_a_time_limit_ends_a_job(client):
    job = wait_for(client, endless_job(client, time_limit=0.3), "failed")
    assert "time_limit" in job["error"]["detail"]


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "said"),
    [
        ("GET", "/nowhere", None, 404, "/docs"),
        ("PUT", "/datasets", None, 405, "GET, HEAD, POST"),
        ("GET", "/models/mdl_0", None, 404, "mdl_0"),
        ("GET", "/jobs/job_0/events", None, 404, "job_0"),
        ("GET", "/models?limt=1", None, 422, "did you mean 'limit'"),
        ("GET", "/health/live?x=1", None, 422, "'x'"),
        ("GET", "/models?limit=1&limit=2", None, 422, "twice"),
        ("POST", "/svm/fit", "", 422, "empty"),
        ("POST", "/svm/fit", "{'a': 1}", 422, "line 1"),
        ("POST", "/svm/fit", "[]", 422, "object"),
        ("POST", "/svm/fit", "{}", 422, "/dataset"),
        ("POST", "/datasets", '{"X": [[1]], "why": [1]}', 422, "why"),
        ("POST", "/datasets?type=a", "a\n1", 422, "column:category"),
        ("POST", "/datasets", "%PDF-1.7", 415, "PDF"),
        ("POST", "/datasets/generate", '{"kind": "moon"}', 422, "moons"),
    ],
)
def test_errors_are_problems_that_name_the_cause(client, method, path, content, status, said):
    assert said in refused(client.request(method, path, content=content), status)


def test_a_row_too_large_to_score_is_refused(client):
    model = fit(client, upload(client, "a,y\n0,0\n0.001,1\n")["id"], C="hard")
    answer = client.post(f"/models/{model['id']}/predict", json={"X": [[0], [1e308]]})
    assert "Row 1" in refused(answer)
