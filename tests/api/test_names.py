"""Pinned names, to promote a model and to roll back."""

from uuid import uuid4

import pytest
from fastapi.testclient import TestClient

from marginline import Settings, create_app


@pytest.fixture
def name():
    return f"it's; {uuid4().hex} é"


def train(client, name, low="a", high="b"):
    body = {"dataset": {"X": [[0], [1]], "y": [low, high]}, "C": 100, "name": name}
    return client.post("/svm/fit", json=body).json()["id"]


def answering(client, name):
    """The model that predicts under this name, on which every route must agree."""
    id = client.post(f"/models/{name}/predict", json={"X": [[0]]}).json()["model_id"]
    assert client.get(f"/models/{name}").json()["id"] == id
    assert client.get(f"/names/{name}").json()["model_id"] == id
    return id


def test_a_pin_outlasts_later_training_until_it_is_taken_out(client, name):
    old, new = train(client, name), train(client, name)
    assert answering(client, name) == new
    assert client.get(f"/names/{name}").json()["pinned"] is False

    pinned = client.put(f"/names/{name}", json={"model": old}).json()
    assert pinned == {"name": name, "model_id": old, "pinned": True}
    newest = train(client, name)
    assert answering(client, name) == old
    assert pinned == client.get(f"/names/{name}").json()
    assert pinned in client.get("/names").json()["items"]

    assert client.delete(f"/names/{name}").status_code == 204
    assert answering(client, name) == newest
    assert pinned not in client.get("/names").json()["items"]


def test_any_model_can_be_promoted_by_its_id_or_its_name(client, name):
    nameless, candidate = train(client, None), train(client, f"candidate {name}")
    client.put(f"/names/{name}", json={"model": nameless})
    assert answering(client, name) == nameless
    client.put(f"/names/{name}", json={"model": f"candidate {name}"})
    train(client, f"candidate {name}")
    assert answering(client, name) == candidate
    client.delete(f"/names/{name}")
    assert client.get(f"/models/{name}").status_code == 404


def test_a_pinned_model_cannot_be_deleted(client, name):
    id = train(client, None)
    client.put(f"/names/{name}", json={"model": id})
    refusal = client.delete(f"/models/{id}")
    assert refusal.status_code == 409
    assert name in refusal.json()["detail"]
    assert answering(client, name) == id
    client.delete(f"/names/{name}")
    assert client.delete(f"/models/{id}").status_code == 204


def test_mistakes_are_named_and_change_nothing(client, name):
    assert client.get(f"/names/{name}").status_code == 404
    assert client.delete(f"/names/{name}").status_code == 404
    id = train(client, name)
    assert client.put(f"/names/{name}", json={"model": "absent"}).status_code == 404
    assert "model" in client.put(f"/names/{name}", json={"id": id}).json()["detail"]
    assert "'mdl_'" in client.put(f"/names/{id}", json={"model": id}).json()["detail"]
    assert client.get(f"/names/{name}").json() == {"name": name, "model_id": id, "pinned": False}


def test_a_pin_survives_a_restart_and_takes_the_full_key(tmp_path):
    settings = Settings(data_dir=tmp_path, api_key="f" * 32, read_key="r" * 32)
    full, read = ({"Authorization": f"Bearer {letter * 32}"} for letter in "fr")
    with TestClient(create_app(settings), headers=full) as client:
        old, new = train(client, "live"), train(client, "live")
        client.put("/names/live", json={"model": old})
    with TestClient(create_app(settings), headers=read) as client:
        assert client.put("/names/live", json={"model": new}).status_code == 403
        assert client.delete("/names/live").status_code == 403
        assert answering(client, "live") == old


def test_pinning_is_counted_under_its_own_method(client, name):
    client.put(f"/names/{name}", json={"model": train(client, None)}).raise_for_status()
    assert 'method="PUT",route="/names/{name}"' in client.get("/metrics").text
