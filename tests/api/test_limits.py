"""Each limit just past its edge, at its default value, with a cap on memory and time."""

import io
import socket
import zipfile

import pytest
from fastapi.testclient import TestClient

from marginline import Settings, create_app
from marginline.limits import MB, Limits
from tests.api.calls import (
    ASYNC,
    TWO_POINTS,
    endless_job,
    fit,
    generate,
    ok,
    refused,
    rows,
    upload,
    wait_for,
)
from tests.server import Server

DEFAULT = Limits()


@pytest.fixture(scope="module")
def server():
    # A refusal that came only after the work would meet one of these caps, and name that instead.
    with Server(
        "--in-memory", MAX_WORKER_BYTES=1024 * MB, TIME_LIMIT=90, QUICK_TIME_LIMIT=90
    ) as server:
        yield server


def past(response, limit):
    assert f"MARGINLINE_{limit}" in refused(response, 413)


def test_a_declared_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        head = f"Host: localhost\r\nContent-Length: {DEFAULT.max_body_bytes + 1}"
        connection.sendall(f"POST /datasets HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_chunked_body_is_cut_off():
    with Server("--in-memory", MAX_BODY_BYTES=1000) as small:
        text = b"a\n" + b"1\n" * 499
        ok(small.client.post("/datasets", content=iter([text])))
        past(small.client.post("/datasets", content=iter([text, b"1"])), "MAX_BODY_BYTES")
        past(small.client.post("/datasets", files={"file": text}), "MAX_BODY_BYTES")


def test_rows(server):
    count = DEFAULT.max_rows + 1
    past(server.client.post("/datasets", content=b"a,y\n" + b"1,0\n" * count), "MAX_ROWS")
    past(
        server.client.post("/datasets", content=b'{"X":[' + b"[1]," * (count - 1) + b"[1]]}"),
        "MAX_ROWS",
    )
    past(server.client.post("/datasets/generate", json={"kind": "xor", "rows": count}), "MAX_ROWS")


def test_features(server):
    count = DEFAULT.max_features + 1
    past(server.client.post("/datasets", content=f"1 {count}:1\n"), "MAX_FEATURES")
    past(server.client.post("/datasets", json={"X": [[0] * count]}), "MAX_FEATURES")


def test_nesting(server):
    def nested(depth):
        return server.client.post("/svm/fit", content='{"a":' * depth + "1" + "}" * depth)

    refused(nested(DEFAULT.max_nesting), 422)
    past(nested(DEFAULT.max_nesting + 1), "MAX_NESTING")
    past(nested(1_000_000), "MAX_NESTING")


def test_classes(server):
    def with_classes(count):
        dataset = rows([[code] for code in range(count)], range(count))
        return server.client.post("/perceptron/train", json={"dataset": dataset, "epochs": 1})

    ok(with_classes(DEFAULT.max_classes))
    past(with_classes(DEFAULT.max_classes + 1), "MAX_CLASSES")


def test_epochs(server):
    body = {"dataset": TWO_POINTS, "epochs": DEFAULT.max_epochs + 1}
    past(server.client.post("/perceptron/train", json=body, headers=ASYNC), "MAX_EPOCHS")
    longest = ok(
        server.client.post("/perceptron/train", json=body | {"epochs": DEFAULT.max_epochs})
    )
    more = {"resume": longest["id"], "epochs": 1}
    past(server.client.post("/perceptron/train", json=more), "MAX_EPOCHS")


def test_cells_after_encoding(server):
    count = DEFAULT.max_cells // 250 + 1
    text = "kind,y\n" + "".join(f"k{row % 250},{row % 2}\n" for row in range(count))
    past(
        server.client.post("/svm/fit", json={"dataset": upload(server.client, text)["id"]}),
        "MAX_CELLS",
    )


def test_decompressed_size(server):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook:
        workbook.writestr("xl/workbook.xml", "<")
        with workbook.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as sheet:
            for _ in range(DEFAULT.max_decompressed_bytes // MB):
                sheet.write(bytes(MB))
    past(server.client.post("/datasets", content=packed.getvalue()), "MAX_DECOMPRESSED_BYTES")


def test_grid_size(server):
    url = f"/models/{fit(server.client, TWO_POINTS)['id']}/surface?resolution="
    assert (
        len(ok(server.client.get(f"{url}{DEFAULT.max_resolution}"))["xs"]) == DEFAULT.max_resolution
    )
    past(server.client.get(f"{url}{DEFAULT.max_resolution + 1}"), "MAX_RESOLUTION")


def test_tuning_candidates(server):
    body = {"dataset": TWO_POINTS, "C": list(range(1, DEFAULT.max_candidates + 2))}
    past(server.client.post("/svm/tune", json=body, headers=ASYNC), "MAX_CANDIDATES")


def test_preview_rows(server):
    def preview(count):
        dataset = rows([[row] for row in range(count)], [row > 99 for row in range(count)])
        return server.client.post("/svm/preview", json={"dataset": dataset})

    ok(preview(DEFAULT.max_preview_rows))
    past(preview(DEFAULT.max_preview_rows + 1), "MAX_PREVIEW_ROWS")


def test_worker_memory(server):
    wide = upload(server.client, "0 1:1\n1 99999:1\n")["id"]
    history_of_2_gb = {"dataset": wide, "epochs": 2400, "scale": "none"}
    past(server.client.post("/perceptron/train", json=history_of_2_gb), "MAX_WORKER_BYTES")
    fit(server.client, TWO_POINTS)


def test_the_queue():
    with TestClient(create_app(Settings(in_memory=True, workers=1, max_queued_jobs=1))) as client:
        wait_for(client, endless_job(client), "running")
        large = {"dataset": generate(client, "moons", rows=100_000)}
        assert ok(client.post("/svm/fit", json=large, headers=ASYNC))["ahead"] == 0
        full = client.post("/svm/fit", json=large)
        assert "MARGINLINE_MAX_QUEUED_JOBS" in refused(full, 429)
        assert int(full.headers["Retry-After"]) > 0
