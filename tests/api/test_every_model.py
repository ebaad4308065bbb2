"""One suite of checks, run on every kind of model."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marginline.schemas.model import StoredModel
from tests.api.calls import LEVELS, fit, ok, predict, read, refused, rows, train, upload

LEARNERS = {
    "linear": (fit, {}),
    "scaled": (fit, {"scale": "minmax", "class_weight": "balanced", "validation_fraction": 0.2}),
    "libsvm": (fit, {"solver": "libsvm", "scale": "standard"}),
    "rbf": (fit, {"kernel": "rbf"}),
    "poly": (fit, {"kernel": "poly", "degree": 2, "coef0": 1}),
    "perceptron": (train, {}),
    "step": (train, {"activation": "step"}),
}
SHAPES = ["one feature", "two features", "five features", "three classes", "categories", "sparse"]
TASKS = {
    "linear regression": (fit, {"task": "regress", "validation_fraction": 0.2}),
    "rbf regression": (fit, {"task": "regress", "kernel": "rbf"}),
    "novelty": (fit, {"task": "novelty", "nu": 0.2}),
}
CASES = [(a, b) for a in LEARNERS for b in SHAPES]
CASES += [(a, b) for a in TASKS for b in SHAPES if b != "three classes"]


def dataset_of(client, shape, task=None):
    random = np.random.default_rng(1)
    y = np.arange(120) % (3 if shape == "three classes" else 2)
    width = {"one feature": 1, "five features": 5, "sparse": 5}.get(shape, 2)
    X = random.normal(size=(120, width)) + 1.5 * np.sin(np.outer(y, np.arange(1, width + 1)))
    names = [["cat", "dog", "eel"][code] for code in y]
    if task == "regress":
        y = 50 + 10 * np.sin(X).sum(axis=1) + random.normal(size=120)
        names = y.tolist()
    if shape == "sparse":
        cells = [" ".join(f"{at + 1}:{x}" for at, x in enumerate(row) if x > 0) for row in X]
        return upload(client, "\n".join(f"{a} {b}" for a, b in zip(y, cells, strict=True)))["id"]
    X = X * [1, 30, 0.01, 1, 1][:width] + 100
    body = {"X": X.tolist(), "y": names}
    if shape == "categories":
        for row, colour in zip(body["X"], random.choice(["red", "green", None], 120), strict=True):
            row.append(colour)
        body["X"][3][0] = None
    return ok(client.post("/datasets", json=body))["id"]


@pytest.fixture(scope="module", params=CASES, ids=", ".join)
def model(request, client):
    learner, shape = request.param
    learn, fields = (LEARNERS | TASKS)[learner]
    return learn(client, dataset_of(client, shape, fields.get("task")), **fields)


def as_records(model, view, points):
    """The rows at these points of a view."""
    over_terms = np.array(view["origin"]) + np.array(points) @ np.array(view["axes"])
    return [
        {term: value for term, value in zip(model["terms"], row, strict=True) if "=" not in term}
        | view["fixed"]
        for row in over_terms.tolist()
    ]


def reachable(model):
    """A view whose points can be sent as rows: the normal plane would blend categories."""
    is_slice = model["terms"] != model["features"] or model["task"] != "classify"
    return {"plane": "features"} if is_slice else {}


def answers(answer):
    """A prediction's labels or values, and its scores."""
    if "values" in answer:
        return pytest.approx(answer["values"]), answer["values"]
    return answer["labels"], answer["scores"]


def decided(scores):
    scores = np.array(scores)
    return (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)


def test_the_document_is_as_described_and_is_what_is_stored(client, model):
    StoredModel.model_validate(model)
    assert ok(client.get(f"/models/{model['id']}")) == model


def test_labels_agree_with_scores_and_metrics(client, model):
    answer = predict(client, model, dataset=model["dataset_id"])
    if model["task"] == "regress":
        items = read(client, model, "points")["items"]
        errors = np.subtract(answer["values"], [item["label"] for item in items])
        for split in {item["split"] for item in items}:
            own = errors[[item["split"] == split for item in items]]
            assert model["metrics"][split]["mae"] == pytest.approx(np.abs(own).mean())
        return
    codes = decided(answer["scores"])
    assert answer["labels"] == [model["classes"][code] for code in codes]
    if model["task"] == "novelty":
        assert model["metrics"]["train"]["outlier_share"] == pytest.approx(codes.mean())
        return
    matrices = [part["confusion_matrix"] for part in model["metrics"].values() if part]
    assert np.bincount(codes).tolist() == np.sum(matrices, axis=(0, 1)).tolist()
    if model["params"].get("activation") == "sigmoid":
        probabilities = np.array(answer["probabilities"])
        assert (decided(probabilities - 0.5) == codes).all()
        assert probabilities.ndim == 1 or np.allclose(probabilities.sum(axis=1), 1)


def test_regions_and_points_agree_with_labels(client, model):
    surface = read(client, model, "surface", resolution=12, **reachable(model))
    grid = [(x, y) for y in surface["ys"] for x in surface["xs"]]
    answer = predict(client, model, records=as_records(model, surface["view"], grid))
    if model["task"] == "regress":
        assert np.allclose(answer["values"], np.ravel(surface["values"]))
    else:
        assert answer["labels"] == [model["classes"][at] for at in np.ravel(surface["regions"])]

    predictions, scores = answers(predict(client, model, dataset=model["dataset_id"]))
    points = read(client, model, "points")["items"]
    assert [point["prediction"] for point in points] == predictions
    assert np.allclose([point["score"] for point in points], scores)


def test_the_score_plane_places_each_row_at_its_score(client, model):
    if len(model["separators"]) > 1:
        assert "`class`" in refused(client.get(f"/models/{model['id']}/points?plane=score"))
        return
    _, scores = answers(predict(client, model, dataset=model["dataset_id"]))
    points = read(client, model, "points", plane="score")["items"]
    assert np.allclose([point["point"][0] for point in points], scores)


def test_lines_lie_on_their_levels(client, model):
    answer = read(client, model, **reachable(model))
    assert any(lines["boundary"] for lines in answer["separators"])
    for lines in answer["separators"]:
        for line, level in LEVELS.items():
            if points := [point for polyline in lines[line] for point in polyline]:
                scores = pair_scores(
                    client, model, lines, as_records(model, answer["view"], points)
                )
                if model["task"] == "regress":
                    scores = (np.array(points)[:, 1] - scores) / model["params"]["epsilon"]
                assert model["task"] != "novelty" or level == 0
                assert np.allclose(scores, level, atol=1e-3 if lines["weights"] is None else 1e-8)


def pair_scores(client, model, lines, records):
    if len(model["separators"]) == 1:
        return answers(predict(client, model, records=records))[1]
    X = np.array([list(record.values()) for record in records])
    if lines["weights"] is not None:
        return X @ lines["weights"] + lines["bias"]
    # The kernel sum, written out from the support vectors that the answer lists.
    params, scaling, support = model["params"], model["scaling"], lines["support_vectors"]
    vectors = np.array([each["point"] for each in support])
    signs = np.array([1 if each["label"] == lines["positive"] else -1 for each in support])
    a, b = ((A - scaling["center"]) / scaling["scale"] for A in (X, vectors))
    if params["kernel"] == "rbf":
        kernel = np.exp(-params["gamma"] * ((a[:, None] - b) ** 2).sum(axis=2))
    else:
        kernel = (params["gamma"] * a @ b.T + params["coef0"]) ** params["degree"]
    sums = kernel @ (signs * [each["alpha"] for each in support])
    exported = read(client, model, "export")["model"]["scorer"]["biases"]
    pairs = [(each["negative"], each["positive"]) for each in model["separators"]]
    return sums + exported[pairs.index((lines["negative"], lines["positive"]))]


def test_export_then_import_changes_nothing(client, model):
    exported = client.get(f"/models/{model['id']}/export?rows=true").content
    copy = ok(client.post("/models/import", content=exported), 201)
    assert copy["id"] != model["id"]
    assert copy == model | {"id": copy["id"], "created_at": copy["created_at"], "imported": True}
    for ask in (
        lambda each: predict(client, each, dataset=model["dataset_id"]),
        lambda each: read(client, each),
    ):
        assert ask(copy) | {"model_id": model["id"]} == ask(model)


def test_the_same_request_gives_the_same_model(client, model):
    learn = fit if model["kind"] == "svm" else train
    again = learn(client, model["dataset_id"], **model["params"])
    assert again["separators"] == model["separators"]
    assert again["metrics"] == model["metrics"]


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(4, 60),
    width=st.sampled_from([1, 2, 3, 10, 80]),
    power=st.integers(-4, 6),
    offset=st.sampled_from([0, 1e3, 1e6]),
)
def test_straight_lines_score_their_levels_in_any_units(client, seed, count, width, power, offset):
    random = np.random.default_rng(seed)
    y = np.arange(count) % 2
    X = (random.normal(size=(count, width)) + y[:, None] + offset) * 10 ** random.uniform(
        -6, 6, width
    )
    X[2], X[:, 2:3] = X[0], 7.0  # a duplicate row, and a constant column
    model = fit(client, rows(X, y), C=10.0**power)
    assert model["solver"]["converged"]
    answer = read(client, model)
    [lines], view = answer["separators"], answer["view"]
    rounding = 1e-14 * (np.abs(X).max(axis=0) @ np.abs(lines["weights"]))
    for line, level in LEVELS.items():
        for polyline in lines[line]:
            points = np.array(view["origin"]) + np.array(polyline) @ np.array(view["axes"])
            scores = predict(client, model, X=points.tolist())["scores"]
            assert np.allclose(scores, level, rtol=0, atol=1e-7 + rounding)
