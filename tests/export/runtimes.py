"""Runs a model's exports on real runtimes, and compares their results with its predictions."""

import json
import sqlite3

import duckdb
import numpy as np
import onnx
import onnxruntime
import pyarrow as pa

from tests.api.calls import predict

TABLE = 'new "rows"; DROP TABLE x; --\\'
SQL_TYPES = {str: "TEXT", float: "DOUBLE PRECISION", int: "BIGINT", bool: "BOOLEAN"}


def export(client, model, **query):
    return client.get(f"/models/{model['id']}/export", params=query)


def exported(client, model, **query):
    response = export(client, model, **query)
    assert response.status_code == 200, response.text
    return response.content


def run_onnx(file, records):
    onnx.checker.check_model(file, full_check=True)
    graph = onnx.load_from_string(file)
    assert {node.domain for node in graph.graph.node} == {""}
    session = onnxruntime.InferenceSession(file)
    inputs = {}
    for each in session.get_inputs():
        cells = [record[each.name] for record in records]
        if each.type == "tensor(string)":
            column = np.array(["" if cell is None else str(cell) for cell in cells], object)
        else:
            gap = np.nan if each.shape[1] == 1 else [np.nan] * each.shape[1]
            column = np.array([gap if cell is None else cell for cell in cells], float)
        inputs[each.name] = column.reshape(len(records), each.shape[1])
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def run_sql(connection, query, records):
    """The columns that the query adds to the table's, in the order of the records."""
    columns = {"row id": list(range(len(records)))}
    columns |= {name: [record[name] for record in records] for name in records[0]}
    load(connection, columns)
    cursor = connection.execute(query)
    names, rows = [each[0] for each in cursor.description], sorted(cursor.fetchall())
    connection.execute(f"DROP TABLE {quoted(TABLE)}")
    assert names[: len(columns)] == list(columns)
    return dict(list(zip(names, zip(*rows, strict=True), strict=True))[len(columns) :])


def load(connection, columns):
    kinds = (next((type(x) for x in cells if x is not None), str) for cells in columns.values())
    typed = (f"{quoted(name)} {SQL_TYPES[kind]}" for name, kind in zip(columns, kinds, strict=True))
    connection.execute(f"CREATE TABLE {quoted(TABLE)} ({', '.join(typed)})")
    rows = zip(*columns.values(), strict=True)
    if isinstance(connection, duckdb.DuckDBPyConnection):
        connection.register("arrow", pa.table(columns))
        connection.execute(f"INSERT INTO {quoted(TABLE)} SELECT * FROM arrow")
        return
    mark = "?" if isinstance(connection, sqlite3.Connection) else "%s"
    insert = f"INSERT INTO {quoted(TABLE)} VALUES ({', '.join([mark] * len(columns))})"
    connection.cursor().executemany(insert, rows)


def predicted(client, model, records):
    """JSON has no NaN, so those cells are sent as null."""
    records = json.loads(json.dumps(records), parse_constant=lambda _: None)
    answer = predict(client, model, records=records)
    keys = {"label": "labels", "score": "scores", "value": "values", "probability": "probabilities"}
    return {name: answer[key] for name, key in keys.items() if answer.get(key) is not None}


def assert_same(actual, expected, where):
    assert list(actual) == list(expected), where
    for name, values in expected.items():
        if name == "label":
            assert list(actual[name]) == values, where
        else:
            np.testing.assert_allclose(actual[name], values, rtol=0, atol=1e-8, err_msg=where)


def check_onnx(client, model, records):
    results = run_onnx(exported(client, model, format="onnx"), records)
    assert_same(results, predicted(client, model, records), "ONNX")


def check_sql(client, model, records, databases):
    query = exported(client, model, format="sql", table=TABLE).decode()
    expected = predicted(client, model, records)
    expected.pop("probability", None)
    if np.ndim(expected.get("score")) == 2:
        names = [f"score_{each}" for each in model["classes"]]
        expected |= dict(zip(names, np.transpose(expected.pop("score")), strict=True))
    for name, connection in databases.items():
        assert_same(run_sql(connection, query, records), expected, name)
