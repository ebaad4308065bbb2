"""Spellings, gaps, ties, names and widths, and what a format refuses."""

import sys

import numpy as np
import onnx
import polars as pl
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from marginline.api.work.exports import as_onnx
from marginline.errors import InvalidInput
from tests.api.calls import TWO_POINTS, fit, ok, refused, rows, train, upload
from tests.export.runtimes import (
    TABLE,
    check_onnx,
    check_sql,
    export,
    exported,
    predicted,
    run_onnx,
    run_sql,
)

HOSTILE = ["it's", 'a "b"', "x'); DROP TABLE t; --", "back\\", "\\'", "%s :a ? $1 {0}", "a.*|(b"]


def dataset_of(client, columns, classes=("no", "yes"), label="y", **query):
    """Sixty rows of these cells, with labels at random, so that every term gets a weight."""
    random = np.random.default_rng(0)
    cells = {name: random.permutation((each * 60)[:60]).tolist() for name, each in columns.items()}
    frame = pl.DataFrame(cells | {label: random.choice(classes, 60)})
    return upload(client, frame.write_csv(), label=label, **query)["id"]


def records_of(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def sql_results(client, model, records, databases):
    query = exported(client, model, format="sql", table=TABLE).decode()
    return [run_sql(connection, query, records) for connection in databases.values()]


@pytest.mark.parametrize(
    ("trained", "cells"),
    [
        (["Red", "green", "blue"], ["RED", " Green\t", "\xa0blue", "re d", "redd", "", None, "NA"]),
        (["red", "none", None], ["", " ", None, "NA", "n/a", "\\N", "?", "NaN", "None", "-", "x"]),
        (
            ["Émile", "straße", "東京"],
            ["émile", "ÉMILE", "E\u0301mile", "STRASSE", "東京", "emile"],
        ),
        (["2", "20", "0", "-3", "x"], ["2.0", "+2", "2.", "20.000", "200", "02", "-0", "-3.0"]),
        (["2", "20", "1", "x"], ["2,00", "2e+01", "2.000000e+00", "2.5", "2e0", "TRUE", "false"]),
        (["New York", "2", "x"], ["New\xa0York", "NEW\xa0YORK", "New  York", "2.00E+00"]),
        (["1.1", "1.10", "07", "7", "x"], ["1.1", "1.10", "1.100", "07", "7.0", "007"]),
        (["true", "false"], ["True", "1", "0.0", "yes"]),
        (["true", "false"], [True, False, None]),
        (["1", "2", "3"], [1, 3, 4, None]),
        (["1", "2", "2.5"], [1.0, 2.0, 2.5, 4.0, None]),
        (HOSTILE, [*HOSTILE, "IT'S", "back", "ab"]),
    ],
)
def test_spellings_of_categories(client, databases, trained, cells):
    dataset = dataset_of(client, {"c": trained}, type="c:category")
    model, records = train(client, dataset, epochs=3), records_of(c=cells)
    assert len(set(predicted(client, model, records)["score"])) > 1
    check_onnx(client, model, records)
    check_sql(client, model, records, databases)


@pytest.mark.parametrize("cell", ["\uff58", "\ufb01ne", "New\u2009York", "STRAßE", "2.000e+00"])
def test_the_spellings_that_only_predict_knows_count_as_unseen(client, databases, cell):
    trained = ["x", "fine", "New York", "strasse", "2"]
    model = train(client, dataset_of(client, {"c": trained}, type="c:category"), epochs=3)
    known, unseen = predicted(client, model, records_of(c=[cell, "other"]))["score"]
    assert known != pytest.approx(unseen)
    from_onnx = run_onnx(exported(client, model, format="onnx"), records_of(c=[cell]))
    for results in [from_onnx, *sql_results(client, model, records_of(c=[cell]), databases)]:
        assert results["score"][0] == pytest.approx(unseen)


@pytest.mark.parametrize(
    "cells",
    [
        [0.1 + 0.2, np.nan, None, -1e-30, 1e5],
        [1, None, -7],
        ["1.5", " 2 ", "-.5", "+1E-2", "3.", "", " ", "NA", "null", "None", "-", "?", "—", None],
    ],
)
def test_gaps_among_numbers(client, databases, cells):
    model = train(client, dataset_of(client, {"x": [1.5, 2.5, 7.0]}), epochs=3)
    check_sql(client, model, records_of(x=cells), databases)


@pytest.mark.parametrize("classes", [["a", "b"], ["a", "b", "c"]])
def test_sql_gives_no_answer_for_what_is_no_number(client, databases, classes):
    model = fit(client, rows([[0], [1], [2]][: len(classes)], classes) | {"features": ["x"]})
    records = records_of(x=["$5", "12%", "1,200", "10-20", "1.234.567", "e", "...", "inf", "two"])
    for results in sql_results(client, model, records, databases):
        assert set(results.values()) == {(None,) * len(records)}


def test_a_model_that_refuses_gaps_does_so_elsewhere(client, databases):
    dataset = dataset_of(client, {"x": [1.5, 2.5, 7.0], "c": ["a", "b"]})
    model = train(client, dataset, missing="error", epochs=3)
    whole, *with_gaps = records_of(x=[1.0, None, 1.0], c=["unseen", "a", "NA"])
    check_onnx(client, model, [whole])
    check_sql(client, model, [whole], databases)
    for results in sql_results(client, model, with_gaps, databases):
        assert results == {"label": (None, None), "score": (None, None)}
    for record in with_gaps:
        with pytest.raises(InvalidArgument, match="out of data bounds"):
            run_onnx(exported(client, model, format="onnx"), [record])


@pytest.mark.parametrize("classes", [HOSTILE[2:4], HOSTILE])
def test_names_and_labels_stay_text(client, databases, classes):
    names = [*HOSTILE[:5], "_0", "_constant_0", "v0", "source", "select", ":a ? $1 {0}"]
    columns = {name: HOSTILE if at % 2 else [1.5, 2.5, 4.0] for at, name in enumerate(names)}
    model = fit(client, dataset_of(client, columns, classes))
    records = records_of(**{name: (cells * 3)[:7] for name, cells in columns.items()})
    check_onnx(client, model, records)
    check_sql(client, model, records, databases)


@pytest.mark.parametrize("classes", [[False, True], [-1, 2**40], [0.5, 1.1]])
def test_labels_keep_their_type(client, databases, classes):
    model = fit(client, {"X": [[0.0], [2.0]], "y": classes, "features": ["x"]}, task="classify")
    check_onnx(client, model, records_of(x=[0.0, 2.0]))
    check_sql(client, model, records_of(x=[0.0, 2.0]), databases)


def test_outputs_give_way_to_columns(client, databases):
    columns = {"score": [1.5, 2.5, 4.0], "predicted_score": [0.5, 3.5]}
    model = fit(client, dataset_of(client, columns, label="Label"), features=list(columns))
    records = [{"score": 1.0, "predicted_score": 2.0, "Label": "no"}]
    results = run_onnx(exported(client, model, format="onnx"), records)
    assert list(results)[:2] == ["label", "predicted_predicted_score"]
    for results in sql_results(client, model, records, databases):
        assert list(results) == ["predicted_label", "predicted_predicted_score"]


def test_sql_outputs_give_way_to_columns_that_are_no_features(client, databases):
    dataset = dataset_of(client, {"x": [1.5, 2.5, 4.0], "Score": [0.5, 3.5]})
    model = fit(client, dataset, exclude=["Score"])
    for results in sql_results(client, model, [{"x": 1.0, "Score": 2.0}], databases):
        assert list(results) == ["label", "predicted_score"]
    client.delete(f"/datasets/{dataset}").raise_for_status()
    check_sql(client, model, [{"x": 1.0}], databases)


def with_weights(client, model, weights):
    document = ok(export(client, model))
    document["model"]["scorer"] |= {"weights": weights, "biases": [0.0] * len(weights)}
    return ok(client.post("/models/import", json=document))


@pytest.mark.parametrize(("learn", "classes"), [(fit, "ab"), (fit, "abc"), (train, "abc")])
def test_ties(client, databases, learn, classes):
    """On this grid, scores are exactly 0, votes go in a circle, and classes draw level."""
    columns = {name: np.linspace(-1, 1, 60).tolist() for name in "uvw"}
    dataset = dataset_of(client, columns, list(classes))
    weights = np.eye(3)[: 1 if classes == "ab" else 3].tolist()
    model = with_weights(client, learn(client, dataset, folds=3), weights)
    u, v, w = np.mgrid[-1:2, -1:2, -1:2].reshape(3, -1).astype(float).tolist()
    check_onnx(client, model, records_of(u=u, v=v, w=w))
    check_sql(client, model, records_of(u=u, v=v, w=w), databases)


@pytest.mark.parametrize(
    ("name", "width"), [("SQLite", 1005), ("PostgreSQL", 1005), ("DuckDB", 150)]
)
def test_more_columns_than_an_expression_may_be_deep(client, databases, name, width):
    X = np.random.default_rng(0).normal(size=(24, width))
    model = fit(client, rows(X[:20], [0, 1] * 10))
    records = [dict(zip(model["features"], row, strict=True)) for row in X[20:].tolist()]
    check_onnx(client, model, records)
    check_sql(client, model, records, {name: databases[name]})


def test_more_categories_than_a_query_may_have_columns(client, databases):
    codes = [f"c{at}" for at in range(1701)]
    frame = pl.DataFrame({"c": codes, "y": ["a", "b", "c"] * 567})
    dataset = upload(client, frame.write_csv(), label="y", type="c:category")["id"]
    model, records = fit(client, dataset, features=["c"]), records_of(c=[*codes[::100], "new"])
    check_onnx(client, model, records)
    check_sql(client, model, records, databases)


def test_vectors_are_for_onnx_alone(client):
    vectors = np.random.default_rng(0).normal(size=(20, 5)).tolist()
    dataset = ok(client.post("/datasets?label=y", json=records_of(v=vectors, y=[0, 1] * 10)))
    model = fit(client, dataset["id"], kernel="rbf")
    check_onnx(client, model, records_of(v=[*vectors, None]))
    linear = fit(client, dataset["id"])
    assert "vector feature 'v'" in refused(export(client, linear, format="sql", table="t"))


@pytest.mark.parametrize("query", [{"format": "onnx"}, {"format": "sql", "table": "t"}])
@pytest.mark.parametrize(
    ("kind", "cells"), [("text", ["good day", "bad day"]), ("date", ["2024-01-05", "2024-03-01"])]
)
def test_text_and_dates_are_refused_by_name(client, query, kind, cells):
    model = fit(client, dataset_of(client, {"c": cells}, type=f"c:{kind}"), features=["c"])
    assert f"{kind} feature 'c'" in refused(export(client, model, **query))


@pytest.mark.parametrize(
    ("kernel", "query", "cause"),
    [
        ("rbf", {"format": "sql", "table": "t"}, "rbf kernel"),
        ("linear", {"format": "sql"}, "`table`"),
        ("linear", {"table": "t"}, "`format=sql`"),
        ("linear", {"format": "sql", "table": "a\0b"}, "NUL"),
        ("linear", {"format": "onnx", "rows": True}, "`rows`"),
    ],
)
def test_refusals(client, kernel, query, cause):
    assert cause in refused(export(client, fit(client, TWO_POINTS, kernel=kernel), **query))


def test_more_pairs_of_classes_than_a_query_may_have_columns(client):
    model = fit(client, rows(np.arange(118.0)[:, None], np.arange(118) // 2), task="classify")
    assert "1,664" in refused(export(client, model, format="sql", table="t"))


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InvalidInput, match="extra `onnx`"):
        as_onnx(None)


@pytest.mark.parametrize("learn", [fit, train])
def test_a_linear_model_gives_away_no_cell(client, learn):
    X = np.random.default_rng(0).normal(size=(40, 3))  # an even count, so no median is a cell
    model = learn(client, rows(X, [0, 1] * 20))
    constants = onnx.load_from_string(exported(client, model, format="onnx")).graph.initializer
    numbers = np.concatenate([onnx.numpy_helper.to_array(each).ravel() for each in constants])
    assert not np.isin(X, numbers).any()
    query = exported(client, model, format="sql", table="t").decode()
    assert [cell for cell in X.ravel().tolist() if repr(cell) in query] == []


def test_imported_weights_settle_a_tied_vote_as_their_maker_does(client, databases):
    circle = {"weights": [[0.1]] * 3, "bias": [1, -9, 1], "classes": ["m", "z", "a"]}
    model = ok(client.post("/models/import", json=circle | {"multiclass": "one_against_one"}), 201)
    records = records_of(x0=[0.0, 1.0, 200.0, -200.0])
    assert predicted(client, model, records)["label"][0] == "m"
    check_onnx(client, model, records)
    check_sql(client, model, records, databases)
