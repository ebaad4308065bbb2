import numpy as np
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from marginline.learn.split import folds
from tests.api.calls import (
    TWO_POINTS,
    fit,
    generate,
    ok,
    predict,
    read,
    refused,
    rows,
    train,
    upload,
)

GAPS = {"X": [[0], [1], [None], [5], [6], [100]], "y": [0, 0, 0, 1, 1, None]}


@pytest.mark.parametrize("solver", ["auto", "libsvm"])
@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "linear", "C": 0.1, "class_weight": {0: 3, 2: 0.5}},
        {"kernel": "rbf", "class_weight": "balanced"},
        {"kernel": "poly", "degree": 2, "coef0": 1.0, "gamma": 0.05},
    ],
)
def test_settings_and_votes_mean_what_they_mean_in_svc(client, settings, solver):
    X, y = load_wine(return_X_y=True)
    model = fit(client, rows(X, y), scale="standard", solver=solver, **settings)
    oracle = make_pipeline(StandardScaler(), SVC(tol=1e-9, break_ties=True, **settings)).fit(X, y)
    answer = predict(client, model, X=X.tolist())
    assert np.allclose(answer["scores"], oracle.decision_function(X), atol=1e-2)
    assert answer["labels"] == oracle.predict(X).tolist()


@pytest.mark.parametrize("kernel", ["linear", "poly"])  # solved together, or spread over workers
def test_the_pairs_of_a_job_are_those_of_one_process(client, kernel):
    X, y = make_blobs(3000, centers=5, cluster_std=2, random_state=0)
    spread = fit(client, rows(X, y), kernel=kernel)
    body = {"dataset": spread["dataset_id"], "kernel": kernel}
    alone = ok(client.post("/svm/preview", json=body))
    assert read(client, spread)["separators"] == alone["separators"]
    assert spread["metrics"] == alone["metrics"]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_each_pair_is_the_model_of_its_two_classes_alone(client, kernel):
    """No line parts 0 from 1, and 3 is too far out for a plain RBF value, so solvers are mixed."""
    X, y = make_blobs([20, 15, 15], centers=[[0, 0], [2, 1], [900, 0]], random_state=0)
    X, y = np.vstack([X, -X[:20], [[0, 0]]]), np.concatenate([y + (y > 0), [0] * 20, [1]])
    settings = {"kernel": kernel, "scale": "none"} | ({"gamma": 0.5} if kernel == "rbf" else {})
    model = fit(client, rows(X, y), **settings)
    assert model["solver"]["converged"]
    objective = 0
    for each in model["separators"]:
        own = np.isin(y, [each["negative"], each["positive"]])
        alone = fit(client, rows(X[own], y[own]), **settings)
        objective += alone["solver"]["objective"]
        for field in ("weights", "bias", "margin"):
            expected = alone["separators"][0][field]
            assert each[field] == (expected and approx(expected, rel=1e-8))
    assert model["solver"]["objective"] == approx(objective, rel=1e-8)
    oracle = SVC(kernel=kernel, gamma=0.5, break_ties=True).fit(X, y)
    assert predict(client, model, X=X.tolist())["labels"] == oracle.predict(X).tolist()


def test_a_hard_margin_in_tiny_units(client):
    model = fit(client, rows([[0], [1e-9], [3e-9], [4e-9]], [0, 0, 1, 1]), C="hard")
    assert model["separators"][0]["margin"] == approx(1e-9, rel=1e-9, abs=0)
    assert model["solver"]["converged"]


def test_libsvm_is_not_called_converged_when_it_is_off(client):
    model = fit(client, generate(client), solver="libsvm", C=100)
    assert model["solver"]["duality_gap"] > 1e-8
    assert model["solver"]["converged"] is False
    assert "not certified" in model["warnings"][0]


def test_missing_values(client):
    imputed = fit(client, GAPS)
    assert imputed["metrics"]["train"]["rows"] == 5
    assert len(imputed["warnings"]) == 2
    answer = predict(client, imputed, X=[[None], [3]])
    assert answer["scores"][0] == answer["scores"][1]
    assert answer["warnings"]

    assert fit(client, GAPS, missing="drop")["metrics"]["train"]["rows"] == 4
    assert "x0" in refused(client.post("/svm/fit", json={"dataset": GAPS, "missing": "error"}))
    strict = fit(client, TWO_POINTS, missing="error")
    assert "x1" in refused(client.post(f"/models/{strict['id']}/predict", json={"X": [[1, None]]}))


def test_support_vectors_count_rows_as_the_dataset_does(client):
    model = fit(client, GAPS, missing="drop")
    [lines] = read(client, model)["separators"]
    assert [each["row"] for each in lines["support_vectors"]] == [1, 3]


def test_scaling_is_learnt_from_training_rows_only(client):
    model = train(client, generate(client))
    points = [
        each["point"] for each in read(client, model, "points")["items"] if each["split"] == "train"
    ]
    assert model["scaling"]["center"] == approx(np.mean(points, axis=0))
    assert model["scaling"]["scale"] == approx(np.std(points, axis=0))


def test_a_validation_dataset(client):
    training = upload(client, "a,b,kind\n0,0,0\n6,8,1\n", label="kind")["id"]
    model = train(client, training, validation_dataset={"X": [[9, 9], [8, 9]], "y": [1, 0]})
    assert model["metrics"]["train"]["rows"] == 2
    assert model["metrics"]["validation"]["confusion_matrix"] == [[0, 1], [0, 1]]
    resumed = ok(client.post("/perceptron/train", json={"resume": model["id"], "epochs": 2}))
    assert len(read(client, resumed, "history")["validation_error"]) == 52
    for each in (model, resumed):
        del each["metrics"]["validation"]["roc"]["thresholds"]  # scores, which two epochs move
    assert resumed["metrics"]["validation"] == model["metrics"]["validation"]


def test_too_few_rows_are_not_split(client):
    model = train(client, TWO_POINTS)
    assert model["metrics"]["validation"] is None
    assert "too few rows" in model["warnings"][0]
    assert read(client, model, "history")["validation_error"] == [None] * 50


def test_25_epochs_and_25_more_are_50(client):
    dataset, settings = generate(client), {"seed": 3, "weight_decay": 1e-4, "minibatch_size": 7}
    whole = train(client, dataset, **settings)
    half = train(client, dataset, epochs=25, **settings)
    resumed = ok(client.post("/perceptron/train", json={"resume": half["id"], "epochs": 25}))
    assert resumed["separators"] == whole["separators"]
    assert resumed["params"] == whole["params"] | {"resume": half["id"]}
    assert read(client, resumed, "history") | {"model_id": whole["id"]} == read(
        client, whole, "history"
    )
    assert read(client, whole, epoch=25)["separators"] == read(client, half)["separators"]


def test_what_cannot_be_resumed(client):
    def resume(model, **fields):
        return client.post("/perceptron/train", json={"resume": model["id"], **fields})

    model = train(client, generate(client))
    assert "/scale" in refused(resume(model, scale="minmax"))
    assert "SVM" in refused(resume(fit(client, TWO_POINTS)))
    assert ok(resume(model, dataset=model["dataset_id"], learning_rate=0.1))
    client.delete(f"/datasets/{model['dataset_id']}")
    assert model["dataset_id"] in refused(resume(model), 404)


def test_initial_weights_are_in_the_users_units(client):
    history = read(client, train(client, generate(client), initial_weights=[2, -3, 4]), "history")
    assert [*history["weights"][0][0], *history["biases"][0]] == approx([2, -3, 4])


def test_a_perceptrons_margin_is_its_nearest_row(client):
    X, y = np.array([[0, 0], [1, 3], [6, 8], [9, 7]]), np.array([0, 0, 1, 1])
    [unit] = train(client, rows(X, y))["separators"]
    nearest = min((2 * y - 1) * (X @ unit["weights"] + unit["bias"]))
    assert unit["margin"] == approx(nearest / np.linalg.norm(unit["weights"]))


def test_a_perceptron_that_fails_says_so(client):
    alike = rows(np.ones((30, 1)), np.arange(30) < 10)
    assert "largest class" in train(client, alike)["warnings"][0]
    diverging = {"dataset": generate(client), "weight_decay": 2.1}
    assert "weight_decay" in refused(client.post("/perceptron/train", json=diverging))


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy"])
def test_tuning_scores_each_fold_as_scikit_learn_does(client, metric):
    X, y = load_wine(return_X_y=True)
    body = {"kernel": "rbf", "C": [0.1, 10], "gamma": [0.01, "scale", 0.5], "metric": metric}
    body["class_weight"] = "none"
    model = ok(client.post("/svm/tune", json={"dataset": rows(X, y), **body}), 201)
    tried = model["tuning"]["candidates"]
    assert len(tried) == 6
    for each in tried:
        svc = SVC(C=each["C"], gamma=each["gamma"], break_ties=True, tol=1e-8)
        split = PredefinedSplit(folds(y, 5, seed=0))
        expected = cross_val_score(
            make_pipeline(StandardScaler(), svc), X, y, cv=split, scoring=metric
        )
        assert each["scores"] == approx(expected)
    assert model["tuning"]["best"]["score"] == max(each["score"] for each in tried)
    assert model["params"]["C"] == model["tuning"]["best"]["C"]
    assert model["metrics"]["train"]["rows"] == len(y)


def test_tuning_ties_go_to_the_smaller_cost(client):
    dataset = rows([[x] for x in (*range(10), *range(50, 60))], [0] * 10 + [1] * 10)
    assert (
        ok(client.post("/svm/tune", json={"dataset": dataset, "C": [100, 1, 10]}))["params"]["C"]
        == 1
    )


def test_the_default_grid_learns_spirals(client):
    body = {"dataset": generate(client, "spirals"), "kernel": "rbf", "validation_fraction": 0.3}
    assert ok(client.post("/svm/tune", json=body))["metrics"]["validation"]["accuracy"] > 0.9


@pytest.mark.parametrize("classes", [2, 3])
def test_evaluation_matches_scikit_learn(client, classes):
    X, y = load_iris(return_X_y=True)
    X, y = X[y >= 3 - classes, :2], y[y >= 3 - classes]
    model = fit(client, rows(X, y))
    answer = predict(client, model, X=X.tolist())
    found = ok(client.post(f"/models/{model['id']}/evaluate", json={"dataset": rows(X, y)}))
    assert found["confusion_matrix"] == metrics.confusion_matrix(y, answer["labels"]).tolist()
    expected = metrics.precision_recall_fscore_support(y, answer["labels"])
    for name, values in zip(("precision", "recall", "f1", "rows"), expected, strict=True):
        assert [each[name] for each in found["by_class"]] == approx(values)
    scores = np.array(answer["scores"]).reshape(len(y), -1)[:, -1]
    fpr, tpr, thresholds = metrics.roc_curve(y == 2, scores, drop_intermediate=False)
    roc = found["by_class"][-1]["roc"]
    assert (roc["fpr"], roc["tpr"]) == (approx(fpr), approx(tpr))
    assert roc["thresholds"][1:] == approx(thresholds[1:])
    assert found["by_class"][-1]["auc"] == approx(metrics.roc_auc_score(y == 2, scores))


def test_evaluation_on_one_class_or_an_unknown_one(client):
    url = f"/models/{fit(client, TWO_POINTS)['id']}/evaluate"
    found = ok(client.post(url, json={"dataset": {"X": [[0, 0]], "y": [0]}}))
    assert (found["accuracy"], found["auc"], found["roc"]) == (1, None, None)
    assert found["warnings"]
    assert "7" in refused(client.post(url, json={"dataset": {"X": [[0, 0]], "y": [7]}}))


def test_a_preview_explains_a_row_as_the_stored_model_does(client):
    cells = [(1, "red"), (2, "blue"), (3, "red"), (5, "blue"), (6, "red"), (8, "blue")]
    records = [{"size": size, "colour": colour, "big": size > 4} for size, colour in cells]
    body = {"dataset": {"records": records, "label": "big"}, "kernel": "rbf"}
    model = fit(client, **body)
    stored = ok(client.post(f"/models/{model['id']}/explain", json={"records": [records[3]]}))
    assert ok(client.post("/svm/preview?explain=3", json=body))["explanation"] == stored["items"][0]
    assert "last row is 5" in refused(client.post("/svm/preview?explain=6", json=body))


def test_a_preview_stores_nothing(client):
    def newest():
        return [ok(client.get(f"/{name}?limit=1")) for name in ("datasets", "models", "jobs")]

    stored = read(client, fit(client, TWO_POINTS), x_max=9)
    before = newest()
    preview = ok(client.post("/svm/preview?x_max=9", json={"dataset": TWO_POINTS}), 200)
    assert (preview["view"], preview["separators"]) == (stored["view"], stored["separators"])
    assert newest() == before


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"c": 1}, "did you mean 'C'"),
        ({"C": 0}, "/C: Input should be greater than 0, or: Input should be 'hard'"),
        ({"C": True}, "/C"),
        ({"gamma": 1}, "linear kernel does not use gamma"),
        ({"kernel": "rbf", "degree": 2}, "rbf kernel does not use degree"),
        ({"kernel": "rbf", "C": "hard"}, "linear"),
        ({"kernel": "sigmoid"}, "'linear', 'rbf' or 'poly'"),
        ({"class_weight": {"7": 1}}, "The classes are 0, 1"),
        ({"class_weight": {"1": -1}}, "/class_weight/1"),
        ({"label": "z"}, "x0"),
        ({"features": ["z"]}, "x0"),
        ({"validation_fraction": 0.2, "validation_dataset": TWO_POINTS}, "not both"),
        ({"dataset": {"X": [[0], [1]], "y": [1, 1]}}, "two classes"),
        ({"dataset": {"X": [[0], [1, 2]], "y": [0, 1]}}, "/dataset/X/1"),
        ({"dataset": {"X": [[0], [1]], "y": [0]}}, "/dataset/y"),
        ({"dataset": {"records": [{"a": 1, "b": 0}, {"a": 2, "b": 1}]}}, "b"),
        ({"dataset": 7}, "/dataset"),
        ({"name": "a/b"}, "/name"),
        ({"time_limit": 1e9}, "MARGINLINE_TIME_LIMIT"),
    ],
)
def test_a_bad_request_is_told_its_cause(client, fields, said):
    assert said in refused(client.post("/svm/fit", json={"dataset": TWO_POINTS, **fields}))


def test_tuning_with_a_class_rarer_than_the_folds(client):
    body = {"dataset": rows([[x] for x in range(40)], [x in (10, 30) for x in range(40)]), "C": [1]}
    model = ok(client.post("/svm/tune", json=body))
    assert model["metrics"]["cross_validation"]["rows"] == 40
    assert {each["class_weight"] for each in model["tuning"]["candidates"]} == {"none", "balanced"}
