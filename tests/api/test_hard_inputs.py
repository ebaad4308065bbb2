"""Small inputs that are easy to get wrong, each with an answer that can be worked out by hand."""

import numpy as np
import pytest
from pytest import approx

from tests.api.calls import LEVELS, fit, ok, predict, read, refused, rows, train, upload


def labelled(X, y=None):
    X = [row if isinstance(row, list | tuple) else [row] for row in X]
    return {"X": X, "y": y or [0] * (len(X) // 2) + [1] * (len(X) // 2)}


def solve(client, X, y=None, C=1000, query=None, **fields):
    model = fit(client, labelled(X, y), C=C, **fields)
    return model, read(client, model, **query or {})


def exactly(expected):
    return approx(expected, rel=1e-9, abs=1e-9)


def coordinates(separator, line, axis):
    [polyline] = separator[line]
    return [point[axis] for point in polyline]


def roles(separator):
    return {each["row"]: each["role"] for each in separator["support_vectors"]}


def test_margins_are_offset_by_delta_not_by_the_margin(client):
    _, answer = solve(client, [(0, 0), (6, 8)])
    [lines] = answer["separators"]
    assert [*lines["weights"], lines["bias"]] == exactly([0.12, 0.16, -1])
    assert (lines["margin"], lines["width"]) == exactly((5, 10))
    assert lines["line"] == exactly({"slope": -0.75, "intercept": 6.25, "delta": 6.25})
    assert np.allclose(lines["boundary"], [[[-0.6, 6.7], [6.6, 1.3]]])
    assert np.allclose(lines["margin_negative"], [[[-0.6, 0.45], [16 / 15, -0.8]]])
    assert np.allclose(lines["margin_positive"], [[[74 / 15, 8.8], [6.6, 7.55]]])
    assert lines["support_vectors"] == [
        {"row": 0, "point": [0, 0], "label": 0, "alpha": exactly(0.02), "role": "on_margin"},
        {"row": 1, "point": [6, 8], "label": 1, "alpha": exactly(0.02), "role": "on_margin"},
    ]
    assert answer["view"]["exact"]
    assert answer["warnings"] == []


def test_a_vertical_boundary(client):
    [lines] = solve(client, [(0, 0), (0, 2), (4, 0), (4, 2)])[1]["separators"]
    assert lines["line"] is None
    for line, level in LEVELS.items():
        assert coordinates(lines, line, 0) == exactly([2 + 2 * level] * 2)


def test_overlapping_classes(client):
    [lines] = solve(client, [(0, 0.5), (0, -2), (0, 2), (0, -0.5)], C=1)[1]["separators"]
    assert [*lines["weights"], lines["bias"]] == exactly([0, 0.5, 0])
    for line, level in LEVELS.items():
        assert coordinates(lines, line, 1) == exactly([2 * level] * 2)


@pytest.mark.parametrize(("C", "role"), [(1, "inside"), (2, "on_margin")])
def test_a_soft_margin_on_separable_rows(client, C, role):
    [lines] = solve(client, [(0, 0), (1, 0)], C=C)[1]["separators"]
    assert [*lines["weights"], lines["bias"]] == exactly([C, 0, -C / 2])
    assert roles(lines) == {0: role, 1: role}


def test_answers_are_in_the_users_units_after_scaling(client):
    X = [[10, 1000], [12, 3000]]
    [lines] = solve(client, X, scale="standard")[1]["separators"]
    assert [*lines["weights"], lines["bias"]] == exactly([0.5, 0.0005, -6.5])
    assert [each["point"] for each in lines["support_vectors"]] == X


def test_far_from_the_origin(client):
    X = [[1.7e9 + x] for x in (0, 1, 3, 4)]
    model, _ = solve(client, X, C=1)
    assert model["separators"][0]["weights"] == exactly([1])
    assert predict(client, model, X=X)["labels"] == [0, 0, 1, 1]


def test_large_units(client):
    [lines] = solve(client, [0, 1e4, 2e4, 3e4], [0, 1, 0, 1], C=1)[1]["separators"]
    assert [lines["weights"][0] * 3e4, lines["bias"]] == exactly([2, -1])


def test_no_support_vector_is_lost(client):
    [lines] = solve(client, [3, -1, -1, -2, 1, 1, 2, -3], C=1)[1]["separators"]
    assert [*lines["weights"], lines["bias"]] == exactly([0.5, 0])
    assert lines["n_support"] == len(roles(lines)) == 8
    assert {row for row, role in roles(lines).items() if role == "misclassified"} == {0, 7}


def test_no_boundary(client):
    corners = [(0, 0), (1, 1), (0, 1), (1, 0)]
    model, answer = solve(client, corners, C=1)
    [lines] = answer["separators"]
    assert (lines["weights"], lines["margin"]) == ([0, 0], None)
    assert [lines[line] for line in LEVELS] == [[], [], []]
    assert "no boundary" in answer["warnings"][0]
    assert any("no boundary" in warning for warning in model["warnings"])
    hard = client.post("/svm/fit", json={"dataset": labelled(corners), "C": "hard"})
    assert "separ" in refused(hard)


def test_a_tiny_w_is_not_zero(client):
    X = [[0], [1e-6], [3e-6], [4e-6]]
    model, answer = solve(client, X, C=1e-4)
    [lines] = answer["separators"]
    assert lines["weights"] == approx([6e-10], rel=1e-9, abs=0)
    assert 1e-6 < coordinates(lines, "boundary", 0)[0] < 3e-6
    assert predict(client, model, X=X)["labels"] == [0, 0, 1, 1]


def test_pair_order_and_sign(client):
    pairs = solve(client, [(0, 0), (2, 0), (6, 0)], list("abc"))[1]["separators"]
    assert [pair["negative"] + pair["positive"] for pair in pairs] == ["ab", "ac", "bc"]
    assert [coordinates(pair, "boundary", 0)[0] for pair in pairs] == exactly([1, 3, 4])
    assert all(pair["weights"][0] > 0 for pair in pairs)


def test_tied_votes(client):
    model, _ = solve(client, [(0, 0), (4, 0), (6, 2), (0, 4)], list("aabc"))
    answer = predict(client, model, X=[[3, 2.5]])
    assert np.round(answer["scores"][0]).tolist() == [1, 1, 1]
    assert (answer["labels"], np.argmax(answer["scores"][0])) == (["c"], 2)
    surface = read(client, model, "surface", x_min=3, x_max=4, y_min=2.5, y_max=4)
    assert surface["classes"][surface["regions"][0][0]] == "c"


def test_kernel_values(client):
    model, _ = solve(client, [0, 1], kernel="rbf", gamma=1, scale="none")
    scores = predict(client, model, X=[[0.25], [2]])["scores"]
    assert scores == approx([-0.584746, 0.553002], abs=1e-6)


def test_a_slice(client):
    query = {"x": "x0", "y": "x1", "x_min": -2, "x_max": 4}
    _, answer = solve(client, [(0, 0, 0), (2, 0, 2)], query=query)
    assert (answer["view"]["fixed"], answer["view"]["exact"]) == ({"x2": 1}, False)
    assert answer["warnings"]
    for line, level in LEVELS.items():
        assert coordinates(answer["separators"][0], line, 0) == exactly([1 + 2 * level] * 2)


@pytest.mark.parametrize("X", [[(20, 20000), (60, 220000)], [(20, 5), (60, 5)]])
def test_any_ranges_get_a_window_and_a_square_grid(client, X):
    surface = read(client, solve(client, X)[0], "surface", resolution=30)
    assert np.shape(surface["values"]) == np.shape(surface["regions"]) == (30, 30)
    assert surface["ys"][0] < X[0][1] <= X[1][1] < surface["ys"][-1]


def test_kernel_overflow(client):
    dataset = labelled([1000, 2000, 3000, 4000])
    body = {"kernel": "poly", "degree": 8, "gamma": 1, "scale": "none", "C": 1000}
    response = client.post("/svm/fit", json={"dataset": dataset, **body})
    if response.is_success:
        assert response.json()["solver"]["converged"]
        assert predict(client, response.json(), X=dataset["X"])["labels"] == dataset["y"]
    else:
        assert "scal" in refused(response)


def test_a_saturated_sigmoid(client):
    frozen = {"initial_weights": [1, 0], "learning_rate": 1e-300, "scale": "none"}
    answer = predict(client, train(client, labelled([-1, 1]), **frozen), X=[[-800], [40], [800]])
    assert answer["scores"] == [-800, 40, 800]
    assert answer["probabilities"] == [0, 1, 1]


def test_a_rare_class_stays_in_training(client):
    model = fit(client, labelled(range(9), list("aaaabbbbc")), validation_fraction=1 / 3)
    assert np.sum(model["metrics"]["train"]["confusion_matrix"], axis=1).tolist() == [3, 3, 1]
    assert model["metrics"]["validation"]["rows"] == 2


def test_a_constant_column_is_not_blown_up_and_a_tiny_one_is_scaled(client):
    model, _ = solve(client, [(0.1, 0), (0.1, 1), (0.1, 2)], [0, 0, 1], scale="standard")
    assert predict(client, model, X=[[0.2, 2]])["scores"] == exactly([1])
    model, _ = solve(client, [1e-20, 3e-20], scale="standard")
    assert model["scaling"]["scale"] == approx([1e-20], rel=1e-9, abs=0)
    assert predict(client, model, X=[[1e-20], [3e-20]])["scores"] == exactly([-1, 1])


@pytest.mark.parametrize("number", ["NaN", "Infinity", "-Infinity", "1e999"])
@pytest.mark.parametrize(
    ("path", "body", "place"),
    [
        ("/datasets", '{"X": [[0], [%s]], "y": [0, 1]}', "/X/1/0"),
        ("/datasets", '{"X": [[0], [1]], "y": [0, %s]}', "/y/1"),
        ("/datasets", '{"records": [{"a": %s}]}', "/records/0/a"),
        ("/datasets/generate", '{"kind": "moons", "noise": %s}', "/noise"),
        ("/svm/fit", '{"dataset": "ds_1", "C": %s}', "/C"),
        ("/perceptron/train", '{"initial_weights": [0, %s]}', "/initial_weights/1"),
    ],
)
def test_non_finite_numbers(client, number, path, body, place):
    response = client.post(path, content=body % number)
    assert place in refused(response)
    assert response.json()["errors"][0]["pointer"] == place


@pytest.mark.parametrize(
    "y", [[False, True], [0.5, 1.5], ["01", "1"], [2**53, 2**53 + 1], ["né", "oui"], ["A", "a"]]
)
def test_labels_come_back_as_they_went_in(client, y):
    model, answer = solve(client, [0, 1], y)
    lines = answer["separators"][0]
    labels = predict(client, model, X=[[0], [1]])["labels"]
    for returned in (model["classes"], labels, [lines["negative"], lines["positive"]]):
        assert repr(returned) == repr(y)


@pytest.mark.parametrize("y", [[1, "1"], [True, 2]])
def test_mixed_labels_are_refused(client, y):
    assert "mixed types" in refused(client.post("/datasets", json=labelled([0, 1], y)))


@pytest.mark.parametrize("labels", [("EU", "NA"), ("no", "yes")])
def test_labels_in_csv_stay_as_typed(client, labels):
    dataset = upload(client, "a,region\n0,{}\n1,{}\n".format(*labels), label="region")
    assert dataset["classes"] == fit(client, dataset["id"])["classes"] == list(labels)


def test_columns_are_matched_by_name(client):
    records = [{"age": 20, "kids": 1, "y": "no"}, {"age": 60, "kids": 1, "y": "yes"}]
    model = fit(client, {"records": records}, C=1000)
    from_csv = ok(client.post(f"/models/{model['id']}/predict", content="kids,age\n1,70\n"))
    for answer in (predict(client, model, records=[{"kids": 1, "age": 70, "id": 7}]), from_csv):
        assert (answer["labels"], answer["scores"]) == (["yes"], exactly([1.5]))
    lacking = client.post(f"/models/{model['id']}/predict", json={"records": [{"kids": 1}]})
    assert "age" in refused(lacking)


@pytest.mark.parametrize("stray", ["about 39.1", "#DIV/0!"])
def test_a_stray_cell_never_makes_a_category(client, stray):
    lines = [f"{stray if row == 7 else row + 0.5},{row // 10}" for row in range(20)]
    dataset = upload(client, "\n".join(["length,y", *lines]))
    assert dataset["columns"][0]["type"] == "number"
    detail = refused(client.post("/svm/fit", json={"dataset": dataset["id"]}))
    assert all(part in detail for part in (stray, "length", "7"))


def test_an_unseen_category(client):
    records = [{"plan": plan, "y": plan == "pro"} for plan in ("basic", "pro") * 2]
    model = fit(client, {"records": records})
    assert model["terms"] == ["plan=basic", "plan=pro"]
    same = predict(client, model, records=[{"plan": "pro"}, {"plan": " PRO "}])
    assert (same["scores"], same["warnings"]) == (exactly([1, 1]), [])
    unseen = predict(client, model, records=[{"plan": "gold"}])
    assert len(unseen["labels"]) == 1
    assert "gold" in unseen["warnings"][0]


def test_libsvm_files_of_other_widths(client):
    model = fit(client, upload(client, "-1 1:1\n+1 3:1\n")["id"], C=1000)
    narrow, wide = (
        ok(client.post(f"/models/{model['id']}/predict", content=text))
        for text in ("0 1:1\n", "0 4:1\n")
    )
    assert (narrow["labels"], narrow["scores"], narrow["warnings"]) == ([-1], exactly([-1]), [])
    assert wide["scores"] == exactly([0])
    assert "4" in wide["warnings"][0]


def test_a_huge_libsvm_index_is_refused(client):
    assert "MAX_FEATURES" in refused(client.post("/datasets", content="1 2000000000:1\n"), 413)


@pytest.mark.parametrize("size", [1e-320, 1e-300, 1e-160, 1e160, 1e300, 1.7e308])
@pytest.mark.parametrize("scale", ["none", "standard", "minmax"])
@pytest.mark.parametrize("learner", ["linear", "rbf", "perceptron"])
def test_absurd_units_give_finite_answers_or_a_refusal(client, size, scale, learner):
    dataset = rows(np.array([[-1, 0.5], [-0.5, -1], [0.5, 1], [1, 0]]) * size, [0, 0, 1, 1])
    path, fields = (
        ("/perceptron/train", {}) if learner == "perceptron" else ("/svm/fit", {"kernel": learner})
    )
    response = client.post(path, json={"dataset": dataset, "scale": scale, **fields})
    if not response.is_success:
        assert refused(response)
        return
    model = f"/models/{response.json()['id']}"
    assert None not in predict(client, response.json(), X=dataset["X"])["scores"]
    for route in ("margins", "surface", "points"):
        assert client.get(f"{model}/{route}").status_code in (200, 422)
    ok(client.post("/models/import", content=client.get(f"{model}/export").content), 201)
