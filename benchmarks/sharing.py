"""Small requests beside large work, and how soon abandoned work stops."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil

from benchmarks.harness import as_json, duration, header, marginline, request_head, row, settle
from tests.faults import calls

TUNING_ROWS, MODEL_ROWS = 6000, 20_000
TUNINGS, PLOTS = 3, 4
PAUSE_SECONDS = 0.5  # between rounds of the four small requests


def beside_large_work(options):
    """Small requests beside three RBF tunings of 6,000 noisy rows and four large plots"""
    with marginline() as server, ThreadPoolExecutor(TUNINGS + PLOTS) as threads:
        client = server.client
        rbf = {"dataset": _moons(client, MODEL_ROWS), "kernel": "rbf"}
        model = calls.post(client, "/svm/fit", rbf)["id"]
        tuning = rbf | {"dataset": _moons(client, TUNING_ROWS)}
        small = _small_requests(client, model, tuning)

        def under_load(requests):
            """The seconds that the tunings took, and those of each small request."""
            settle(server)
            tunings = [threads.submit(_seconds, _tune, client, tuning) for _ in range(TUNINGS)]
            plots = [threads.submit(_plot, client, model, tunings) for _ in range(PLOTS)]
            times = {name: [] for name in requests}
            while not all(each.done() for each in tunings):
                for name, request in requests.items():
                    times[name].append(_seconds(request))
                time.sleep(PAUSE_SECONDS)
            for each in plots:
                each.result()
            return max(each.result() for each in tunings), times

        (alone, _), (shared, times) = under_load({}), under_load(small)
        header("Work", "Measured", "Target")
        for name, seconds in times.items():
            what = f"{name}, 99th percentile of {len(seconds)}"
            _within_a_second(what, np.percentile(seconds, 99))
        extra = shared / alone - 1
        measured = f"{duration(shared)} against {duration(alone)}, {extra:+.0%}"
        row("the tunings, with and without these", measured, "15%" + ", missed" * (extra > 0.15))
        for name, request in _large_requests(client, model).items():
            _within_a_second(f"an abandoned {name} stops", _seconds_to_stop(server, *request))


def _moons(client, rows):
    wanted = {"kind": "moons", "rows": rows, "noise": 0.5}
    return calls.post(client, "/datasets/generate", wanted)["id"]


def _small_requests(client, model, tuning):
    def predict():
        client.post(f"/models/{model}/predict", content="x0,x1\n1,2\n").raise_for_status()

    def mistake():
        assert client.post("/svm/tune", json=tuning | {"label": "why"}).status_code == 422

    return {
        "a two-row fit": lambda: calls.fit(client),
        "a two-row preview": lambda: calls.post(
            client, "/svm/preview", {"dataset": calls.TWO_ROWS}
        ),
        "a one-row CSV prediction": predict,
        "a misspelt label": mistake,
    }


def _large_requests(client, model):
    training = {"dataset": _moons(client, 2000), "epochs": 3000}
    perceptron = calls.post(client, "/perceptron/train", training)["id"]
    rows = as_json({"dataset": _moons(client, 1_000_000)})
    return {
        "prediction": ("POST", f"/models/{model}/predict", rows),
        "video": ("GET", f"/models/{perceptron}/animation.mp4?resolution=1000", b""),
    }


def _tune(client, tuning):
    calls.post(client, "/svm/tune", tuning, timeout=None)


def _plot(client, model, tunings):
    while not all(each.done() for each in tunings):
        client.get(f"/models/{model}/plot.png?resolution=1000", timeout=None).raise_for_status()


def _seconds(function, *args):
    started = time.perf_counter()
    function(*args)
    return time.perf_counter() - started


def _seconds_to_stop(server, method, path, body):
    """From the hang-up until the processes that were at work are gone or idle."""
    settle(server)
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(request_head(method, path, body, None) + body)
        time.sleep(1)
        worker = max(server.workers(), key=lambda each: each.cpu_percent(0.1))
        busy = [worker, *worker.children()]
    return _seconds(_wait_for, busy)


def _wait_for(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE and process.cpu_percent(0.05):
                pass


def _within_a_second(what, seconds):
    row(what, duration(seconds), "1 s" + ", missed" * bool(seconds > 1))
