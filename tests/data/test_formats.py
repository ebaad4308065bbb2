import datetime
import io
import json

import numpy as np
import polars as pl
import pytest

from marginline.data import Table
from marginline.errors import InvalidInput, TooLarge
from marginline.limits import Limits
from tests.data.samples import (
    HEADER,
    LIMITS,
    add_sheet,
    as_parquet,
    as_xlsx,
    encode_new,
    fitted,
    people,
    read,
    rezipped,
    types,
    values,
)

ROWS = people(150)
COLUMNS = dict(zip(HEADER, zip(*ROWS, strict=True), strict=True))


def test_a_workbook_gives_its_table_wherever_that_is():
    def fill(book):
        add_sheet(book, [["Read me"], ["Made for a test"]], "Notes")
        add_sheet(book, [["Customers"], [], HEADER, *ROWS], "Data", top=2, left=3)

    table = read(as_xlsx(fill))
    assert (list(table.names), table.label, values(table)) == (HEADER, "label", ROWS)


def test_a_workbook_keeps_errors_dates_booleans_and_every_digit():
    def fill(book):
        rows = [[1.234567890123e-12, datetime.date(2024, 2, 29), True]] * 3
        sheet = add_sheet(book, [["a", "day", "y"], *rows])
        sheet.write_formula(3, 0, "=1/0", None, "#DIV/0!")

    table = read(as_xlsx(fill))
    assert values(table)[0] == [1.234567890123e-12, "2024-02-29", True]
    with pytest.raises(InvalidInput, match=r"row 2 .*#DIV/0!"):
        fitted(table)


def test_a_far_away_cell_costs_one_row_and_one_column():
    table = read(as_xlsx(lambda book: add_sheet(book, [HEADER, *ROWS]).write(1048575, 16383, 1)))
    assert (table.rows, len(table.names)) == (151, 6)


def test_files_that_unpack_to_too_much_are_refused():
    limits = Limits(max_decompressed_bytes=1_000_000)
    book = as_xlsx(lambda book: add_sheet(book, [HEADER, *ROWS]))
    bombs = [
        rezipped(book, lambda _, part: part + b" " * 200_000),
        as_parquet({"a": ["a" * 2**21]}),
    ]
    for bomb in bombs:
        assert len(bomb) < 50_000
        with pytest.raises(TooLarge, match="MAX_DECOMPRESSED_BYTES"):
            read(bomb, limits)
    with pytest.raises(TooLarge, match="MAX_ROWS"):
        read(as_parquet({"a": np.zeros(2000)}), Limits(max_rows=1999))


def test_parquet_and_json_files_give_the_same_table():
    assert values(read(as_parquet(COLUMNS, row_group_size=40))) == ROWS
    assert values(read(json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS]))) == ROWS


@pytest.mark.parametrize("labels", [[False, True], [0.5, 1.5], ["01", "1"], [2**53, 2**53 + 1]])
def test_parquet_labels_keep_their_type(labels):
    found = read(as_parquet({"a": [1, 2, 3], "y": [*labels[::-1], None]})).labels(None, LIMITS)
    assert (repr(found.classes), found.codes.tolist()) == (repr(tuple(labels)), [1, 0, -1])


def test_parquet_columns_of_other_types():
    columns = {
        "lists": [["a"], ["b"], []],
        "kind": pl.Series(["a", None, "b"], dtype=pl.Categorical),
        "day": [datetime.date(2024, 1, 2)] * 3,
        "odd": [1.0, float("nan"), float("inf")],
        "none": [None] * 3,
    }
    table = read(as_parquet(columns))
    assert values(table)[1:] == [[None, "2024-01-02", None, None], ["b", "2024-01-02", "inf", None]]
    assert "'lists'" in table.warnings[0]


def test_libsvm_stays_sparse_with_integer_labels():
    table = Table.from_bytes(
        read("# note\n-1\n+1 3:2.5  1:1 # why\r\n\n1.0 qid:4 2:-1e1\n").to_bytes()
    )
    assert (list(table.names), table.summary()["classes"]) == (["x1", "x2", "x3", "y"], [-1, 1])
    assert table.block.toarray().tolist() == [[0, 0, 0], [1, 0, 2.5], [0, -10, 0]]


def test_libsvm_files_of_other_widths_line_up():
    encoder = fitted(read("-1 1:1\n+1 3:1\n"))
    X, warnings = encode_new(encoder, read("0 1:1\n", expected=encoder))
    assert (X.toarray().tolist(), warnings) == ([[1, 0, 0]], [])
    X, warnings = encode_new(encoder, read("0 0:7 3:2 4:1\n", expected=encoder))
    assert X.toarray().tolist() == [[0, 0, 2]]
    assert "'x0', 'x4'" in warnings[0]


@pytest.mark.parametrize("index", [2_000_000_000, 10**30])
def test_a_huge_libsvm_index_is_refused(index):
    with pytest.raises(TooLarge, match="MAX_FEATURES"):
        read(f"1 {index}:1")


@pytest.mark.parametrize("pairs", ["2:x", "2:", "2", "2:nan", "-2:1", "2:1:3", "2:1 2:3"])
def test_a_bad_libsvm_pair_is_refused_by_line(pairs):
    with pytest.raises(InvalidInput, match="Line 2"):
        read(f"1 1:1\n0 {pairs}\n")


@pytest.mark.parametrize("name", ["a1a", "w8a", "svmguide1", "heart_scale"])
def test_public_libsvm_files_agree_with_scikit_learn(data, name):
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(data / name)
    table = read((data / name).read_bytes())
    labels = table.labels(None, LIMITS)
    assert (table.block != X).nnz == 0
    assert np.array_equal(np.array(labels.classes)[labels.codes], y)


@pytest.mark.parametrize(
    "name",
    ["banana", "bank", "esl_mixture", "ionosphere", "letter", "magic04", "penguins", "pima",
     "spambase", "titanic_raw", "winequality-white"],
)  # fmt: skip
def test_public_csv_files_agree_with_polars_told_their_form(data, name):
    body = (data / f"{name}.csv").read_bytes()
    expected = pl.read_csv(
        io.BytesIO(body.replace(b" ", b"").strip() if name == "esl_mixture" else body),
        has_header=name not in ("banana", "ionosphere", "magic04", "pima"),
        separator=";" if name.startswith("wine") else ",",
        null_values="NA",
        infer_schema_length=None,
    ).with_columns(pl.col(pl.String).str.strip_chars())
    table = read(body)
    numbers = [kind == "number" for kind in types(table).values()]
    assert numbers == [kind.is_numeric() for kind in expected.dtypes]
    if name != "banana":  # Its last column, the label by default, stays as typed.
        assert values(table) == [list(row) for row in expected.rows()]
    if name == "titanic_raw":
        assert [n for n, kind in types(table).items() if kind == "text"] == [
            "name",
            "ticket",
            "cabin",
        ]


def test_a_made_up_name_gives_way_to_a_real_one():
    assert read(as_parquet({" ": [1, 2], "x0": [3, 4]})).names == ["x0_", "x0"]
