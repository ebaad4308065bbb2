"""Clients that stall in a body, or that keep event streams open."""

import gzip
import json
import platform
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse

import psutil
import pytest
from sqlalchemy import Engine, event

from marginline.limits import MB
from tests.api.calls import TWO_POINTS, endless_job, events, fit, ok
from tests.server import Server

FORM = "multipart/form-data; boundary=b"
FORM_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'


@pytest.fixture(scope="module")
def impatient():
    with Server("--in-memory", BODY_STALL_LIMIT=1, MAX_HELD_BODY_BYTES=1) as server:
        yield server


def begin(server, length, sent, path="/datasets", content_type="text/csv"):
    wire = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"Host: localhost\r\nContent-Type: {content_type}\r\nContent-Length: {length}"
    wire.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n".encode() + sent)
    return wire


def answer(wire):
    with HTTPResponse(wire) as response:
        response.begin()
        return response.status, json.loads(response.read())


def test_a_stalled_body_gets_a_408_and_its_connection_ends(impatient):
    predict = f"/models/{fit(impatient.client, TWO_POINTS)['id']}/predict"
    wires = [
        begin(impatient, 100, b""),
        begin(impatient, 100, b"a,y\n"),
        begin(impatient, 1000, FORM_START, content_type=FORM),
        begin(impatient, 100, b'{"X": ', predict),
    ]
    for wire in wires:
        with wire:
            status, problem = answer(wire)
            assert (status, wire.recv(1)) == (408, b"")
            assert "MARGINLINE_BODY_STALL_LIMIT" in problem["detail"]


def test_a_slow_body_that_keeps_coming_is_taken(impatient):
    with begin(impatient, 4 + 10 * 4, b"a,y\n") as wire:
        for _ in range(10):
            time.sleep(0.15)
            wire.sendall(b"1,0\n")
        status, dataset = answer(wire)
    assert (status, dataset["rows"]) == (201, 10)


def test_bodies_past_the_allowance_arrive_whole(impatient):
    text = b"a,y\n" + b"12345.5,0\n" * 100_000
    for body in {"content": text}, {"content": gzip.compress(text)}, {"files": {"file": text}}:
        assert ok(impatient.client.post("/datasets", **body), 201)["rows"] == 100_000


def test_stalled_bodies_share_an_allowance_and_then_give_it_back():
    with Server("--in-memory", MAX_HELD_BODY_BYTES=32 * MB) as server:
        memory = psutil.Process(server.process.pid).memory_info
        before = memory().rss
        with ExitStack() as wires:
            for _ in range(30):
                wires.enter_context(begin(server, 8 * MB, b"1" * (7 * MB)))
            ok(server.client.get("/datasets"))
            assert memory().rss - before < 64 * MB  # of the 210 MB that were sent
        deadline = time.monotonic() + 30
        while platform.libc_ver()[0] == "glibc" and memory().rss - before > 12 * MB:
            assert time.monotonic() < deadline
            time.sleep(0.1)


@pytest.mark.slow
def test_streams_share_their_queries_and_each_gets_every_event(client):
    id, polls = endless_job(client)["id"], []

    def note(connection, cursor, statement, *_):
        polls.append(statement)

    with ThreadPoolExecutor(40) as threads:
        streams = [threads.submit(client.get, f"/jobs/{id}/events") for _ in range(40)]
        while ok(client.get(f"/jobs/{id}"))["state"] == "queued":
            time.sleep(0.1)
        time.sleep(1)
        event.listen(Engine, "before_cursor_execute", note)
        time.sleep(1)
        event.remove(Engine, "before_cursor_execute", note)
        ok(client.post(f"/jobs/{id}/cancel"))
    assert 0 < len(polls) < 200  # ten rounds, in each of which 40 streams would ask
    whole = events(client.get(f"/jobs/{id}/events"))
    assert [int(number) for _, number, _ in whole] == list(range(1, len(whole) + 1))
    assert all(events(stream.result()) == whole for stream in streams)
