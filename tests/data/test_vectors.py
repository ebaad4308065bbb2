import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from marginline.data import Table
from marginline.data.output import to_csv
from marginline.errors import InvalidInput, TooLarge
from marginline.limits import Limits
from tests.data.samples import LIMITS, as_parquet, encode_new, fitted, read, types, values

VECTORS = [[0.5, 2, -1], None, [1.5, 0, 4], [1, 1, 0]]
Y = [0, 1, 0, 1]


def records(vectors):
    return [{"e": vector, "y": row % 2} for row, vector in enumerate(vectors)]


def parquet(vectors, dtype=pl.List(pl.Float64)):  # noqa: B008
    return as_parquet({"e": pl.Series(vectors, dtype=dtype), "y": Y[: len(vectors)]})


FILES = {
    "records": json.dumps({"records": records(VECTORS)}),
    "lines": "\n".join(map(json.dumps, records(VECTORS))),
    "X": json.dumps({"X": [[each] for each in VECTORS], "y": Y, "features": ["e"]}),
    "split": pd.DataFrame(records(VECTORS)).to_json(orient="split", index=False),
    "columns": pd.DataFrame(records(VECTORS)).to_json(),
    "lists": parquet(VECTORS),
    "arrays": parquet(VECTORS, pl.Array(pl.Float32, 3)),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_column(form):
    table = Table.from_bytes(read(FILES[form]).to_bytes())
    facts = {"name": "e", "type": "vector", "missing": 1, "length": 3}
    for each in (table, read(to_csv(table))):
        assert each.summary()["columns"][0] == facts
        assert [row[0] for row in values(each)] == VECTORS
    encoder = fitted(table)
    assert encoder.terms == ("e[0]", "e[1]", "e[2]")
    X, _ = encoder.encode(table, None, LIMITS)
    np.testing.assert_allclose(X, [VECTORS[0], [1, 1, 1], *VECTORS[2:]])


def test_a_lone_vector_is_not_copied_and_is_scaled_by_one_factor():
    table = read(parquet([[3, 4], [0, 5]]))
    encoder = fitted(table)
    X, _ = encoder.encode(table, None, LIMITS)
    assert X is table.vectors[0]
    np.testing.assert_allclose(encoder.scaling(X, "auto").apply(X), [[0.6, 0.8], [0, 1]])


@pytest.mark.parametrize("odd", [[1], [], [1, 2, 3], [1, None], [1, "2"], [1, True], [1, [2]], 7])
def test_an_odd_vector_is_refused_with_its_row(odd):
    with pytest.raises(InvalidInput, match="row 1 "):
        read(json.dumps(records([[1, 2], odd, [3, 4]])))


@pytest.mark.parametrize("odd", [[1], [], [1, None], [1, np.nan], [1, np.inf]])
def test_an_odd_vector_in_parquet_is_refused_with_its_row(odd):
    with pytest.raises(InvalidInput, match="row 2 "):
        read(parquet([[1.0, 2.0], None, odd, [3.0, 4.0]]))


def test_large_records_are_read_as_small_ones_are():
    X = np.random.default_rng(0).normal(size=(1500, 100))
    rows = [row | {"note": "[é]"} for row in records(X.tolist())]
    rows[7]["e"], X[7] = None, np.nan
    table = read(json.dumps({"records": rows}))
    np.testing.assert_array_equal(table.vectors[0], X)
    assert values(table)[1][1:] == [1, "[é]"]
    for odd in ([[0.5]] * 100, [0.5] * 99, [True] * 100):
        rows[9]["e"] = odd
        with pytest.raises(InvalidInput, match="row 9 "):
            read(json.dumps({"records": rows}))


def test_new_rows_must_have_the_length_of_the_model():
    encoder = fitted(read(FILES["records"]))
    for vectors in ([None, [1, 2]], [None, 5]):
        with pytest.raises(InvalidInput, match="row 1 "):
            encode_new(encoder, read(json.dumps(records(vectors))))
    for file in (json.dumps(records([None])), parquet([None])):
        np.testing.assert_allclose(encode_new(encoder, read(file, expected=encoder))[0], [[1] * 3])


def test_lists_that_a_model_does_not_use_may_be_ragged():
    encoder = fitted(read("a,y\n1,0\n2,1\n"))
    table = read(as_parquet({"tokens": [[1], [1, 2]], "a": [1, 2]}), expected=encoder)
    assert encode_new(encoder, table)[0].tolist() == [[1], [2]]


def test_other_text_in_brackets_is_no_vector():
    assert types(read("e,y\n" + '"[0,10]",0\n"[10,20]",1\n' * 3))["e"] == "category"
    assert types(read('e,y\n"[1,2]",0\n[3],1\n'))["e"] == "category"
    with pytest.raises(InvalidInput, match="row 1 "):
        read('e,y\n"[1,2]",0\n[3],1\n', types={"e": "vector"})


@pytest.mark.parametrize("form", ["records", "lists"])
def test_elements_count_as_cells_and_cannot_be_labels(form):
    assert read(FILES[form], Limits(max_cells=16)).rows == 4
    with pytest.raises(TooLarge):
        read(FILES[form], Limits(max_cells=15))
    with pytest.raises(InvalidInput, match="cannot be the label"):
        read(FILES[form], label="e")


def test_a_last_vector_to_predict_is_not_taken_for_a_note():
    encoder = fitted(read(FILES["records"]))
    table = read('e,y\n"[1, 2, 3]",\n"[4, 5, 6]",\n', expected=encoder)
    assert table.as_typed("e").levels == ["[1.0,2.0,3.0]", "[4.0,5.0,6.0]"]
