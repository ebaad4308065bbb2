"""Small requests beside large ones, and clients that hang up."""

import socket
from contextlib import ExitStack

import pytest

from tests.faults import calls
from tests.faults.test_stopping import working
from tests.server import Server
from tests.worker.support import eventually


@pytest.fixture(scope="module")
def server():
    with Server("--in-memory", "--workers", 1) as server:
        yield server


@pytest.fixture(scope="module")
def long_video(server):
    """The path of a video that takes minutes."""
    body = {"dataset": calls.noise(server.client, 2000, 2), "epochs": 3000}
    model = calls.post(server.client, "/perceptron/train", body)["id"]
    return f"/models/{model}/animation.mp4?resolution=1000"


def ask(server, path):
    """A connection with a request on it, whose answer has not been read."""
    url = server.client.base_url
    connection = socket.create_connection((url.host, url.port))
    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    connection.setblocking(False)
    return connection


def test_small_requests_answer_while_large_ones_are_unfinished(server, long_video):
    client, endless = server.client, {"dataset": calls.noise(server.client, 30_000, 2)}
    endless |= {"epochs": 100_000, "minibatch_size": 1}
    jobs = [calls.post(client, "/perceptron/train", endless, headers=calls.ASYNC) for _ in range(3)]
    with ExitStack() as stack:
        videos = [stack.enter_context(ask(server, long_video)) for _ in range(8)]
        model = calls.fit(client)["id"]
        calls.post(client, "/svm/preview", {"dataset": calls.TWO_ROWS})
        calls.post(client, f"/models/{model}/explain", {"X": [[1, 2]]})
        assert client.post(f"/models/{model}/predict", content="x0,x1\n1,2\n").is_success
        assert client.post("/datasets", content="a,y\n1,0\n2,1\n").is_success
        assert client.post("/perceptron/train", json=endless | {"label": "z"}).status_code == 422
        with pytest.raises(BlockingIOError):
            videos[-1].recv(1)
    assert [calls.job(client, job["id"])["ahead"] for job in jobs] == [None, 0, 1]
    for job in reversed(jobs):
        calls.post(client, f"/jobs/{job['id']}/cancel", None)


def test_work_stops_when_its_client_hangs_up(server, long_video):
    eventually(lambda: not working(server), 240)
    with ask(server, long_video):
        busy = eventually(lambda: working(server))
    eventually(lambda: not busy & {worker.pid for worker in server.workers()})
    assert "Traceback" not in server.log
