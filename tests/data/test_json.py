import json
import re

import numpy as np
import pytest

from marginline.data import parse_json, table_from_arrays, table_from_records
from marginline.data.output import to_records
from marginline.data.read import json_body
from marginline.errors import InvalidInput, TooLarge
from marginline.limits import Limits
from tests.data.samples import LIMITS, types

MATRIX = np.random.default_rng(0).normal(size=(400, 3)).tolist()


def parse(document, limits=LIMITS, **style):
    return parse_json(memoryview(json.dumps(document, **style).encode()), limits)


@pytest.mark.parametrize("size", [16, 1000, 1 << 20])
@pytest.mark.parametrize("indent", [None, 2])
def test_large_matrices_come_back_as_arrays_however_they_are_sliced(monkeypatch, size, indent):
    monkeypatch.setattr(json_body, "_SLICE_BYTES", size)
    gappy = [*MATRIX, [1, None, 3]]
    body = {"dataset": {"y": [1], "X": MATRIX}, "validation_dataset": {"X": gappy, "y": ["]]"]}}
    document = parse(body, indent=indent)
    assert document["dataset"]["X"].tolist() == MATRIX
    np.testing.assert_array_equal(document["validation_dataset"]["X"], np.array(gappy, float))
    assert document["validation_dataset"]["y"] == ["]]"]


@pytest.mark.parametrize(
    "rows", [[[1, 2], [3, 4, 5, 6]], [[1, [2], 3]], [[1, True, 3]], [[1, "2", 3]], [7], [[]]]
)
@pytest.mark.parametrize("size", [1000, 1 << 20])
def test_anything_but_a_rectangle_of_numbers_stays_as_it_was(monkeypatch, rows, size):
    monkeypatch.setattr(json_body, "_SLICE_BYTES", size)
    document = {"X": [*MATRIX, *rows, *MATRIX]}
    assert parse(document) == document


def test_a_matrix_elsewhere_stays_a_list():
    for document in ({"other": {"X": MATRIX}}, {'a"X': MATRIX}, [{"X": MATRIX}]):
        assert parse(document) == document


@pytest.mark.parametrize("number", ["NaN", "Infinity", "-Infinity", "1e999", "-1e999", "9" * 400])
def test_numbers_that_are_not_finite_are_refused_with_their_place(number):
    cases = {"/C": {"C": "?"}, "/a~1b/1/é": {"a/b": ["[,", {"é": "?"}]}}
    for pointer, document in (cases | {"/X/400/1": {"X": [*MATRIX, [1, "?", 3]]}}).items():
        body = json.dumps(document, ensure_ascii=False).replace('"?"', number)
        with pytest.raises(InvalidInput) as refusal:
            parse_json(body.encode(), LIMITS)
        assert refusal.value.errors[0]["pointer"] == pointer


@pytest.mark.parametrize("body", [b"", b"{", b'{"a": 1,}', b'["\\ud800"]', b'["\xff"]'])
def test_bad_syntax_is_refused(body):
    with pytest.raises(InvalidInput):
        parse_json(body, LIMITS)


def test_limits_hold_at_their_edge():
    assert parse_json(b"[" * 32 + b'"[[\\"[["' + b"]" * 32, LIMITS)
    with pytest.raises(TooLarge, match="MAX_NESTING"):
        parse_json(b"[" * 33 + b"]" * 33, LIMITS)
    assert len(parse({"X": MATRIX}, Limits(max_rows=400))["X"]) == 400
    with pytest.raises(TooLarge, match="MAX_ROWS"):
        parse({"X": MATRIX}, Limits(max_rows=399))


@pytest.mark.parametrize(
    "y", [[False, True], [0.5, 1.5], ["01", "1"], [2**53, 2**53 + 1], ["né", "oui"], ["EU", "NA"]]
)
def test_labels_come_back_as_they_went_in(y):
    assert repr(table_from_arrays([[0], [1]], y, None, LIMITS).summary()["classes"]) == repr(y)


@pytest.mark.parametrize(
    ("X", "y", "features", "message"),
    [
        ([[0], [1]], [1, "1"], None, "mixed types"),
        ([[0], [1]], [True, 2], None, "mixed types"),
        ([[0], [1]], [2.0**64, 1.0], None, "as strings"),
        ([[0], [1]], [1], None, "/y: X has 2 rows"),
        ([[0], [1, 2]], [0, 1], None, "/X/1: This row has 2"),
        ([[0], [{}]], [0, 1], None, "/X/1/0"),
        ([0, 1], [0, 1], None, "/X/0"),
        ([], [], None, "/X"),
        ([[0, 1]], [0], ["a", "a"], "both called"),
        ([[0, 1]], [0], ["a", " "], "/features/1"),
    ],
)
def test_bad_arrays_are_refused(X, y, features, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        table_from_arrays(X, y, features, LIMITS)


def test_the_label_makes_way_for_a_feature_called_y():
    assert table_from_arrays([[0, 1]], [1], ["x", "y"], LIMITS).label == "label"


def test_records_may_lack_keys_and_give_numbers_as_text():
    records = [{"age": "20", "plan": "basic", "Class": "no"}, {"Class": "yes", "age": 31.5}]
    table = table_from_records(records, LIMITS)
    assert (table.label, types(table)["age"]) == ("Class", "number")
    assert to_records(table, 0, 2)[1] == {"age": 31.5, "plan": None, "Class": "yes"}
    with pytest.raises(InvalidInput, match="/dataset/records/1/a"):
        table_from_records([{"a": 1}, {"a": [1]}], LIMITS, "/dataset")


@pytest.mark.parametrize("note", ["plain", "}, {", '"}], [{'])
def test_records_are_the_same_however_they_are_sliced(monkeypatch, note):
    monkeypatch.setattr(json_body, "_SLICE_BYTES", 100)
    records = [{"a": row, "note": note if row > 50 else ""} for row in range(300)]
    document = {"dataset": {"records": records}, "validation_dataset": {"records": records[:70]}}
    assert parse(document) == document
    assert parse({"other": {"records": records}}) == {"other": {"records": records}}
