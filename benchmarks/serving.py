"""Predictions and margin lines, against a model server and the usual libraries."""

import asyncio
import time
from functools import partial

import numpy as np
import orjson

from benchmarks.harness import (
    as_json,
    compare,
    comparison_header,
    content_length,
    marginline,
    overlapping,
    request_head,
    timed,
)
from benchmarks.peers import mlserver, peer

JSON = {"Content-Type": "application/json"}


def predictions(options):
    """Predictions of a linear model of 20 features"""
    comparison_header("Accuracy")
    X, y = overlapping(10_000, 20, 0)
    with marginline() as server, mlserver(X, y) as theirs:
        ours = server.http
        url = f"/models/{ours.post('/svm/fit', {'dataset': ours.dataset(X, y)})['id']}"
        runs = {"one": [], "json": [], "binary": []}
        for seed in range(options.seeds):
            chosen = np.random.default_rng(seed).choice(len(X), 1000)
            rows, truth = X[chosen], y[chosen]
            their_time, answer = timed(
                partial(theirs.send, "POST", "/v2/models/plain/infer", _tensor(rows), JSON)
            )
            their_accuracy = np.mean(orjson.loads(answer)["outputs"][0]["data"] == truth)

            seconds, answer = timed(
                partial(ours.send, "POST", f"{url}/predict", as_json({"X": rows}))
            )
            accuracy = (
                f"{np.mean(orjson.loads(answer)['labels'] == truth):.1%}; {their_accuracy:.1%}"
            )
            runs["json"].append((seconds, their_time, accuracy))
            seconds, _ = timed(partial(ours.send, "POST", f"/v2{url}/infer", *_binary_tensor(rows)))
            runs["binary"].append((seconds, their_time, accuracy))

            our_pace = _pace(ours.port, f"{url}/predict", as_json({"X": rows[:1]}))
            their_pace = _pace(theirs.port, "/v2/models/batched/infer", _tensor(rows[:1]))
            runs["one"].append((our_pace, their_pace, accuracy))
    compare("1 row, 16 connections", "MLServer", runs["one"], 3, lambda pace: f"{1 / pace:,.0f}/s")
    compare("1,000 rows as JSON", "MLServer", runs["json"], 2)
    compare("1,000 rows as a binary tensor", "MLServer, JSON", runs["binary"], 6)


def _tensor(rows):
    return as_json(
        {
            "inputs": [
                {"name": "input", "shape": rows.shape, "datatype": "FP64", "data": rows.ravel()}
            ]
        }
    )


def _binary_tensor(rows):
    given = {"name": "input", "shape": rows.shape, "datatype": "FP64"}
    given["parameters"] = {"binary_data_size": rows.nbytes}
    head = as_json({"inputs": [given], "parameters": {"binary_data_output": True}})
    return head + rows.tobytes(), {"Inference-Header-Content-Length": len(head)}


def _pace(port, path, body, connections=16, seconds=3):
    """Seconds a request, with every connection asking as fast as it is answered."""
    request = request_head("POST", path, body, JSON) + body

    async def ask(until):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        answered = 0
        while time.perf_counter() < until:
            writer.write(request)
            headers = await reader.readuntil(b"\r\n\r\n")
            assert headers.startswith(b"HTTP/1.1 200")
            await reader.readexactly(content_length(headers))
            answered += 1
        writer.close()
        return answered

    async def crowd():
        until = time.perf_counter() + seconds
        return sum(await asyncio.gather(*(ask(until) for _ in range(connections))))

    return seconds / asyncio.run(crowd())


def lines(options):
    """Boundary and margin lines of 600 rows, at resolution 100"""
    comparison_header("Worst distance from the level, in score")
    with marginline() as server:
        http = server.http
        for kernel, kind, target in [("linear", "fixed_covariance", 20), ("rbf", "moons", 3)]:
            runs = []
            for seed in range(options.seeds):
                dataset = http.post(
                    "/datasets/generate", {"kind": kind, "rows": 600, "seed": seed}
                )["id"]
                records = http.get(f"/datasets/{dataset}/rows?limit=600")["items"]
                table = np.array([list(record.values()) for record in records])
                model = http.post(
                    "/svm/fit", {"dataset": dataset, "kernel": kernel, "scale": "none"}
                )
                seconds, answer = timed(partial(http.send, "GET", f"/models/{model['id']}/margins"))
                theirs = peer("contours", table[:, :2], table[:, 2], kernel)
                off = _off_level(http, model, orjson.loads(answer)["separators"][0])
                runs.append((seconds, theirs["seconds"], f"{off:.0e}; {theirs['off']:.0e}"))
            compare(kernel, "DecisionBoundaryDisplay", runs, target)


def _off_level(http, model, separator):
    worst = 0
    for line, level in {"margin_negative": -1, "boundary": 0, "margin_positive": 1}.items():
        for polyline in separator[line]:
            scores = http.post(f"/models/{model['id']}/predict", {"X": polyline})["scores"]
            worst = max(worst, np.abs(np.array(scores) - level).max())
    return worst
