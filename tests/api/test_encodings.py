"""A body means the same however it is encoded or compressed."""

import gzip
import json

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from marginline import Settings, create_app
from tests.api.calls import TWO_POINTS, fit, ok, predict, refused, upload

GZIP = {"Content-Encoding": "gzip"}
FRAME = pd.DataFrame({"a": [0, 6], "b": [0, 8], "y": ["oui", "né"]})
FILES = {
    "csv": FRAME.to_csv(index=False).encode(),
    "lines": FRAME.to_json(orient="records", lines=True).encode(),
    "utf-16": FRAME.to_json(orient="records", force_ascii=False).encode("utf-16"),
    "parquet": FRAME.to_parquet(),
}


@pytest.fixture(scope="module")
def model(client):
    return fit(client, upload(client, FILES["csv"])["id"])


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("headers", [{}, GZIP])
def test_gzip_is_unpacked(client, model, kind, headers):
    request = {"content": gzip.compress(FILES[kind]), "headers": headers}
    assert ok(client.post("/datasets", **request))["classes"] == ["né", "oui"]
    assert ok(client.post(f"/models/{model['id']}/predict", **request))["labels"] == ["oui", "né"]


def test_gzip_in_a_form_on_a_json_route_and_past_what_memory_holds(client):
    assert ok(client.post("/datasets", files={"file": gzip.compress(FILES["csv"])}))["rows"] == 2
    body = json.dumps({"dataset": TWO_POINTS}).encode() + b" " * 9_000_000
    model = ok(client.post("/svm/fit", content=gzip.compress(body), headers=GZIP))
    assert predict(client, model, X=TWO_POINTS["X"])["labels"] == [0, 1]


def test_bad_gzip_is_refused(client):
    assert "damaged" in refused(client.post("/datasets", content=gzip.compress(b"a,y\n1,0")[:-9]))
    assert "not gzip" in refused(client.post("/datasets", content=FILES["csv"], headers=GZIP))
    assert refused(client.post("/datasets", content=b"a", headers={"Content-Encoding": "br"}), 415)


def test_gzip_stops_at_the_limit(tmp_path):
    settings = Settings(data_dir=tmp_path, workers=1, max_decompressed_bytes=100_000)
    with TestClient(create_app(settings)) as client:
        answer = client.post("/datasets", content=gzip.compress(b"1,0\n" * 25_001))
    assert "MAX_DECOMPRESSED_BYTES" in refused(answer, 413)


@pytest.mark.parametrize("orient", ["columns", "split"])
def test_pandas_json_is_uploaded_and_predicted_from(client, model, orient):
    dataset = upload(client, FRAME.to_json(orient=orient))
    assert (dataset["rows"], dataset["classes"]) == (2, ["né", "oui"])
    body = FRAME[["b", "a"]].assign(id=["007", "8"]).to_json(orient=orient)
    answer = ok(client.post(f"/models/{model['id']}/predict?keep=id", content=body))
    assert (answer["labels"], answer["kept"]) == (["oui", "né"], {"id": ["007", "8"]})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_misspelt_field_is_refused_in_any_encoding(client, model, encoding, pack):
    text = '{"X": [[0, 1], [1, 2]], "nmae": "x"}'
    for route in ("/datasets", f"/models/{model['id']}/predict"):
        detail = refused(client.post(route, content=pack(text.encode(encoding))))
        assert "nmae" in detail
        assert detail == refused(client.post(route, content=text))


@pytest.mark.parametrize("text", ["a,y\n1,ą\n2,ł\n", '{"X": [[1], [2]], "y": ["ą", "ł"]}'])
def test_the_query_or_else_the_charset_decides_the_encoding(client, text):
    body, media_type = text.encode("cp1250"), 'text/plain; charset="Windows-1250"'
    wrong = {"Content-Type": "text/plain; charset=utf-8"}
    for request in (
        {"content": body, "headers": {"Content-Type": media_type}},
        {"files": {"file": ("data", body, media_type)}},
        {"content": body, "headers": wrong, "params": {"encoding": "cp1250"}},
    ):
        assert ok(client.post("/datasets", **request))["classes"] == ["ą", "ł"]
    assert "byte B9" in refused(client.post("/datasets", content=body, headers=wrong))
