"""With no settings, a fit solves the problem that its user meant."""

import numpy as np
import pytest

from tests.api.calls import fit, ok, predict, refused, rows, train, upload

RANDOM = np.random.default_rng(0)
SIZE, LABELS = RANDOM.normal(size=40).round(3), np.arange(40) % 2


def table(client, header=True, count=40, **columns):
    columns = {**columns, "size": SIZE + 2 * LABELS, "y": LABELS}
    lines = [columns] * header + list(zip(*columns.values(), strict=True))[:count]
    return upload(client, "".join(",".join(map(str, line)) + "\n" for line in lines))["id"]


def codes(model):
    assert all(each["detail"] in model["warnings"] for each in model["diagnostics"])
    return {each["code"]: each["columns"] for each in model["diagnostics"]}


@pytest.mark.parametrize("name", ["Id", "customer_id", "PassengerId", "index", "Unnamed: 0"])
@pytest.mark.parametrize("spelling", ["{}", "C{:05}"])
def test_an_identifier_is_left_out_by_its_name(client, name, spelling):
    ids = map(spelling.format, RANDOM.permutation(900)[:40])
    model = fit(client, table(client, count=8, **{name: list(ids)}))
    assert (model["features"], codes(model)) == (["size"], {"identifier": [name]})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", range(1980, 2020)),
        ("price_index", range(100, 140)),
        ("paid", range(40)),
        ("index", SIZE),
        ("store_id", np.arange(40) // 10),
    ],
)
def test_a_measurement_is_no_identifier(client, name, values):
    assert fit(client, table(client, **{name: values}))["features"] == [name, "size"]


def test_row_numbers_with_no_name_are_left_out_from_20_rows(client):
    numbers = range(1, 41)
    assert codes(fit(client, table(client, False, n=numbers))) == {"identifier": ["x0"]}
    assert fit(client, table(client, False, 19, n=numbers))["features"] == ["x0", "x1"]
    lone = upload(client, "".join(f"{row},{row // 20}\n" for row in range(40)))
    assert fit(client, lone["id"])["features"] == ["x0"]


def test_nothing_is_left_out_of_a_json_x(client):
    X = np.column_stack([np.arange(40), LABELS, SIZE])
    model = fit(client, rows(X, LABELS) | {"features": ["id", "copy", "size"]})
    assert (len(model["features"]), model["diagnostics"]) == (3, [])


@pytest.mark.parametrize("names", [("no", "yes"), (7.5, 2)])
def test_a_copy_of_the_label_is_left_out_from_20_rows(client, names):
    copy = ["", *(names[label] for label in LABELS[1:])]
    assert codes(fit(client, table(client, alive=copy))) == {"label_copy": ["alive"]}
    assert codes(fit(client, table(client, count=19, alive=copy))) == {}
    copy[5] = copy[4]
    assert codes(fit(client, table(client, alive=copy))) == {}


def test_a_copy_of_the_label_is_found_in_sparse_rows(client):
    text = "".join(f"{y} 1:{x} 2:{y}\n" for x, y in zip(SIZE + 2 * LABELS, LABELS, strict=True))
    assert codes(fit(client, upload(client, text)["id"])) == {"label_copy": ["x2"]}


def test_a_side_note_is_left_out(client):
    model = fit(
        client, upload(client, "a,b,y,,\n1,2,n,,\n2,1,n,,checked\n7,8,p,,\n8,7,p,,\n")["id"]
    )
    assert (model["features"], list(codes(model))) == (["a", "b"], ["side_note"])


@pytest.mark.parametrize("route", ["/svm/fit", "/svm/tune", "/perceptron/train"])
def test_the_fix_puts_a_column_back(client, route):
    request = {"dataset": table(client, id=range(40), twin=1 - LABELS), "include": ["twin"]}
    [diagnostic] = ok(client.post(route, json=request))["diagnostics"]
    assert diagnostic["fix"]["route"] == route
    model = ok(client.post(route, json=request | diagnostic["fix"]["fields"]))
    assert (model["features"], model["diagnostics"]) == (["id", "twin", "size"], [])


def test_with_no_feature_left_the_refusal_says_how_to_include_one(client):
    request = {"dataset": table(client, id=range(40)), "exclude": ["size"]}
    detail = refused(client.post("/svm/fit", json=request))
    assert "identifier" in detail
    assert "`include`" in detail


def test_a_resumed_perceptron_keeps_its_features(client):
    first = train(client, table(client, id=range(40)), epochs=2)
    resumed = ok(client.post("/perceptron/train", json={"resume": first["id"], "epochs": 2}))
    assert (resumed["features"], codes(resumed)) == (["size"], {"identifier": ["id"]})


TINY = {"X": [[0.001], [0.002], [0.003], [0.008], [0.009]], "y": list("aaabb")}


def test_a_default_fit_that_guesses_is_fitted_again(client):
    model = fit(client, TINY)
    assert predict(client, model, X=TINY["X"])["labels"] == TINY["y"]
    assert (model["params"]["scale"], list(codes(model))) == ("auto", ["refitted"])
    preview = ok(client.post("/svm/preview", json={"dataset": TINY}))
    assert preview["metrics"]["train"]["accuracy"] == 1
    assert list(codes(preview)) == ["refitted"]


@pytest.mark.parametrize("stated", [{"C": 1}, {"scale": "none"}, {"class_weight": "none"}])
def test_a_stated_problem_is_not_changed(client, stated):
    model = fit(client, TINY, **stated)
    assert model["metrics"]["train"]["accuracy"] == 0.6
    assert "refitted" not in codes(model)


def test_a_rare_class_gets_balanced_weights(client):
    y = (np.arange(600) < 30).astype(int)
    model = fit(client, rows(np.random.default_rng(1).normal(size=(600, 2)) + y[:, None], y))
    assert model["params"]["class_weight"] == "balanced"
    assert model["metrics"]["train"]["balanced_accuracy"] > 0.7


def test_where_nothing_helps_the_first_fit_stands(client):
    model = fit(client, {"X": [[0], [0], [1], [1]], "y": [0, 1, 0, 1]})
    assert model["params"]["scale"] == "none"
    assert "refitted" not in codes(model)


def test_auto_scaling_standardises_numbers_and_leaves_categories(client):
    model = fit(client, table(client, plan=["a", "b", "c", "a", "a"] * 8), kernel="rbf")
    sizes = SIZE + 2 * LABELS
    assert model["params"]["scale"] == "auto"
    assert model["scaling"]["center"] == pytest.approx([0, 0, 0, sizes.mean()])
    assert model["scaling"]["scale"] == pytest.approx([1, 1, 1, sizes.std()])


def test_auto_scaling_gives_wide_sparse_rows_one_factor(client):
    text = "".join(f"{row % 2} {row + 1}:3 {5000 + row % 3}:4\n" for row in range(30))
    scaling = fit(client, upload(client, text)["id"], scale="auto")["scaling"]
    assert set(scaling["center"]) == {0}
    assert scaling["scale"] == pytest.approx([5] * 5002)
