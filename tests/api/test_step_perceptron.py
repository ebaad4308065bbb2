import numpy as np
import pytest

from tests.api.calls import ASYNC, events, generate, ok, predict, read, refused, rows, train

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
STEP = {"activation": "step", "validation_fraction": 0}
TEXTBOOK = STEP | {"minibatch_size": 1, "initial_weights": [0, 0, 0], "shuffle": False}


def test_it_learns_and_as_one_does_by_hand(client):
    model = train(client, rows(CORNERS, [0, 0, 0, 1]), **TEXTBOOK, learning_rate=1, scale="none")
    [separator] = model["separators"]
    assert (separator["weights"], separator["bias"]) == ([2, 1], -2)
    assert model["params"]["epochs"] == 5
    assert predict(client, model, X=CORNERS)["labels"] == [0, 0, 0, 1]


@pytest.mark.parametrize("scale", ["none", "auto", "minmax"])
@pytest.mark.parametrize("rate", [0.1, 0.2, 1])
@pytest.mark.parametrize("y", [[0, 0, 0, 1], [0, 1, 1, 1], [1, 1, 1, 0], [1, 0, 0, 0]])
def test_rows_on_the_boundary_are_predicted_as_they_were_counted(client, y, rate, scale):
    X = (np.array(CORNERS) * [0.3, 7] + 0.1 * (scale != "none")).tolist()
    model = train(client, rows(X, y), **TEXTBOOK, learning_rate=rate, scale=scale, epochs=1000)
    assert model["solver"]["objective"] == 0
    assert predict(client, model, X=X)["labels"] == y


def test_it_never_settles_on_xor(client):
    model = train(client, rows(CORNERS, [0, 1, 1, 0]), **TEXTBOOK)
    assert model["params"]["epochs"] == 50
    assert min(read(client, model, "history")["train_error"]) >= 0.25


@pytest.mark.parametrize("classes", [2, 3])
def test_its_errors_are_shares_of_rows_and_it_has_no_probabilities(client, classes):
    y = np.arange(300) % classes
    X = np.random.default_rng(0).normal(size=(300, 3)) + 2 * np.eye(3)[y]
    model = train(client, rows(X, y), activation="step", folds=3)
    history, metrics = read(client, model, "history"), model["metrics"]
    for part in ("train", "validation"):
        assert history[f"{part}_error"][-1] == pytest.approx(1 - metrics[part]["accuracy"])
    assert metrics["cross_validation"]["accuracy"] > 0.75
    assert predict(client, model, X=X[:2].tolist()).get("probabilities") is None


def test_resuming_goes_on_only_until_there_is_no_mistake(client):
    dataset, slow = generate(client, "blobs", noise=0.4), STEP | {"learning_rate": 0.01}
    slow["initial_weights"] = [-1, -1, 0]
    whole = train(client, dataset, **slow)
    assert 2 < whole["params"]["epochs"] < 50
    model = train(client, dataset, **slow, epochs=2)
    for _ in range(2):
        model = train(client, None, resume=model["id"])
        assert model["separators"] == whole["separators"]
        assert model["params"]["epochs"] == whole["params"]["epochs"]
    body = {"resume": model["id"], "activation": "sigmoid"}
    assert "keeps its activation" in refused(client.post("/perceptron/train", json=body))


def test_progress_ends_with_the_last_epoch_that_ran(client):
    body = {"dataset": generate(client, "blobs", noise=0.4), **STEP}
    job = ok(client.post("/perceptron/train", json=body, headers=ASYNC), 202)
    *earlier, (_, _, ended) = events(client.get(f"/jobs/{job['id']}/events"))
    assert (ended["state"], ended["progress"]) == ("succeeded", 1)
    *before, last = [data["train_error"] for _, _, data in earlier if "train_error" in data]
    assert all(before)
    assert last == 0
