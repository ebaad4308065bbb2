"""Rankings, against orders worked out from predictions and weights."""

import io

import numpy as np
import polars as pl
import pytest

from tests.api.calls import TWO_POINTS, fit, ok, predict, refused, rows, train, upload

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 3)).round(4)
VALUES = X @ [1, -2, 0.5] + RANDOM.normal(size=150)
TWO = np.where(VALUES > 0, "yes", "no")
FOUR = np.digitize(VALUES, [-1.5, 0, 1.5])
TABLE = pl.DataFrame(X, schema=["a", "b", "c"]).with_columns(churn=TWO)
IDS = [f"{number:04}" for number in range(150)]


def send(client, model, body, **query):
    sent = {"content" if isinstance(body, str | bytes) else "json": body}
    return client.post(f"/models/{model['id']}/rank", params=query, **sent)


def column(answer, name):
    return [item[name] for item in answer["items"]]


def leads_of(model, scores, labels):
    """Each label's lead over its nearest rival, a row at a time."""
    classes = model["classes"]
    if len(classes) == 2:
        return (scores - model["threshold"]["score"]) * np.where(labels == classes[1], 1, -1)
    if model["kind"] == "perceptron":
        return np.array([s[c] - np.delete(s, c).max() for s, c in zip(scores, labels, strict=True)])
    return np.array(
        [
            min(
                (x @ each["weights"] + each["bias"]) * (1 if each["positive"] == label else -1)
                for each in model["separators"]
                if label in (each["negative"], each["positive"])
            )
            for x, label in zip(X, labels, strict=True)
        ]
    )


@pytest.fixture(scope="module")
def churn(client):
    return fit(client, {"records": TABLE.to_dicts(), "label": "churn"})


@pytest.mark.parametrize(
    ("learn", "y", "settings"),
    [
        (fit, TWO, {}),
        (fit, TWO, {"threshold": {"score": 0.8}}),
        (fit, TWO, {"kernel": "rbf", "validation_fraction": 0.3}),
        (fit, FOUR, {}),
        (train, TWO, {"epochs": 5}),
        (train, FOUR, {"epochs": 5}),
    ],
)
def test_rows_come_in_the_order_of_their_leads(client, learn, y, settings):
    model = learn(client, rows(X, y), **settings)
    predicted = predict(client, model, X=X.tolist())
    labels, scores = np.array(predicted["labels"]), np.array(predicted["scores"])
    for order, classes in {"uncertain": labels, "wrong": y}.items():
        leads = leads_of(model, scores, classes)
        due = [row for row in np.argsort(leads) if order != "wrong" or labels[row] != y[row]]
        answer = ok(send(client, model, rows(X, y), order=order, limit=7))
        assert (column(answer, "row"), answer["total"]) == (due[:7], len(due))
        assert column(answer, "label") == labels[due[:7]].tolist()
        assert np.allclose(column(answer, "score"), scores[due[:7]])
        assert np.allclose(column(answer, "lead"), leads[due[:7]])
    assert column(answer, "actual") == y[due[:7]].tolist()


def test_a_regression_ranks_residuals(client):
    model = fit(client, rows(X, VALUES))
    residuals = VALUES - predict(client, model, X=X.tolist())["values"]
    due = np.argsort(-np.abs(residuals))[:100]
    answer = ok(send(client, model, rows(X, VALUES), order="wrong"))
    assert column(answer, "row") == due.tolist()
    assert np.allclose(column(answer, "residual"), residuals[due])
    assert np.allclose(column(answer, "value"), (VALUES - residuals)[due])
    assert "no boundary" in refused(send(client, model, rows(X, VALUES)))


def test_a_novelty_model_is_told_which_rows_are_outliers(client):
    model = fit(client, rows(X, FOUR), task="novelty", nu=0.2)
    scores = np.array(predict(client, model, X=X.tolist())["scores"])
    nearest = ok(send(client, model, {"X": X.tolist()}))
    assert np.allclose(column(nearest, "lead"), np.sort(np.abs(scores))[:100])
    assert "?outlier=" in refused(send(client, model, rows(X, FOUR), order="wrong"))
    answer = ok(send(client, model, rows(X, FOUR), order="wrong", outlier=3, limit=3))
    due = np.argsort(np.where(FOUR == 3, scores, -scores))[:3]
    assert column(answer, "row") == due.tolist()
    assert column(answer, "actual") == np.where(FOUR[due] == 3, "outlier", "inlier").tolist()


@pytest.mark.parametrize("order", ["uncertain", "wrong"])
def test_every_format_gives_one_ranking_with_its_kept_columns(client, churn, order):
    due = column(ok(send(client, churn, rows(X, TWO), order=order)), "row")
    table = TABLE.with_columns(id=pl.Series(IDS)).select("id", "churn", "c", "a", "b")
    table.write_parquet(parquet := io.BytesIO())
    cells = [list(row) for row in table.rows()]
    for body in [
        table.write_csv(),
        table.write_ndjson(),
        parquet.getvalue(),
        table.to_dicts(),
        {"records": table.rename({"churn": "left"}).to_dicts(), "label": "left"},
        {"X": cells, "features": table.columns},
        {"columns": table.columns, "data": cells},
        {"dataset": upload(client, table.write_csv(), type="id:category")["id"]},
    ]:
        answer = ok(send(client, churn, body, order=order, keep="id"))
        assert column(answer, "row") == due
        assert answer["kept"] == {"id": [IDS[row] for row in due]}
    bare = ok(send(client, churn, rows(X, TWO), order=order, keep="b"))
    assert bare["kept"] == {"b": X[due, 1].tolist()}


def test_rows_with_no_label_keep_their_numbers_and_ties_their_order(client):
    model = fit(client, TWO_POINTS)
    body = {"X": [[0, 0]] * 5, "y": [None, 0, 1, 1, 1]}
    answer = ok(send(client, model, body, order="wrong", limit=2))
    assert (column(answer, "row"), answer["total"]) == ([2, 3], 3)
    assert "no label" in answer["warnings"][0]
    assert ok(send(client, model, TWO_POINTS, order="wrong"))["items"] == []


@pytest.mark.parametrize(
    ("body", "query", "cause"),
    [
        ({"X": [[1, 2, 3]]}, {"order": "wrong"}, "no label"),
        ({"X": [[1, 2, 3]], "y": ["maybe"]}, {"order": "wrong"}, "not in training"),
        ({"X": [[1, 2, 3]], "y": ["no"]}, {"order": "wrong", "outlier": "no"}, "Only a novelty"),
        ({"X": [[1, 2]]}, {}, "3 features"),
        ({"dataset": "x", "y": [1]}, {}, "rows of X"),
        ({"X": [[1, 2, 3]]}, {"limit": 0}, "limit"),
    ],
)
def test_a_bad_request_is_told_why(client, churn, body, query, cause):
    assert cause in refused(send(client, churn, body, **query))
