import csv
from decimal import Decimal

import numpy as np
import pytest

from marginline.data.output import to_csv
from marginline.data.read import delimited
from marginline.errors import InvalidInput, TooLarge, UnsupportedFormat
from marginline.limits import Limits
from tests.data import samples
from tests.data.samples import HEADER, LIMITS, as_csv, fitted, people, read, types, values

ROWS = people(150)
CLEAN = as_csv([HEADER, *ROWS])


@pytest.fixture(autouse=True, params=["as a small file", "as a large one"])
def _both_readers(request, monkeypatch):
    if request.param == "as a large one":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)


def as_sheet(rows):
    return samples.as_xlsx(lambda book: samples.add_sheet(book, rows))


def respelt(spell, **dialect):
    rows = [[cell if isinstance(cell, str) else spell(cell) for cell in row] for row in ROWS]
    return as_csv([HEADER, *rows], **dialect)


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 9).replace("\n", "\r\n", 9),
    "no last line end": CLEAN.strip(),
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,,,\n", 5) + "\n\n",
    "title": "Customers, by town\n\n" + CLEAN,
    "padded title": "Customers,,,,\n,,,,\n" + CLEAN,
    "export details": "# Exported: today\nRows,150\n" + CLEAN,
    "group names": "Who,,Money,,Result\n" + CLEAN,
    "units": CLEAN.replace("\n", "\n,kg,EUR,EUR,\n", 1),
    "a note": "Exported,2026-01-05,by finance,for sales,draft\n" + CLEAN,
    "joined": as_csv([HEADER, *ROWS[:70], HEADER, *ROWS[70:]]),
    "joined, with titles": "\ufeff".join(
        "Customers\n" + as_csv([HEADER, *part]) for part in (ROWS[:70], ROWS[70:])
    ),
    "total": CLEAN + "Total,1,2,3,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "stated separator": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t"),
    "bars": as_csv([HEADER, *ROWS], delimiter="|"),
    "spaces": as_csv([HEADER, *ROWS], delimiter=" "),
    "all quoted": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "padded quotes": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "case and spaces": CLEAN.replace("Lyon", " LYON ", 2).replace("stay", "Stay ", 1),
    "separate accent": CLEAN.replace("é", "e\u0301", 1),
    "decimal commas": respelt(lambda x: str(x).replace(".", ","), delimiter=";"),
    "quoted decimal commas": respelt(lambda x: str(x).replace(".", ",")),
    "thousands commas": respelt("{:,}".format),
    "thousands points": respelt(lambda x: f"{x:,}".translate({44: 46, 46: 44}), delimiter=";"),
    "thousands spaces": respelt(lambda x: f"{x:,}".replace(",", "\xa0")),
    "brackets": respelt(lambda x: f"({-x})" if x < 0 else x),
    "minus sign": respelt(lambda x: str(x).replace("-", "−")),
    "currency": respelt(lambda x: f"${x}"),
    "exponents": respelt("{:.18e}".format),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(way):
    table = read(SAVED[way])
    assert (list(table.names), table.label) == (HEADER, "label")
    assert values(table) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,y\n0,1,2,n\n1,7,8,p\n",
        '"","a","b","y"\n"s1",1,2,"n"\n"s2",7,8,"p"\n',
        "a b y\ns1 1 2 n\ns2 7 8 p\n",
        '"a"\t"b"\t"y"\n"1"\t1\t2\t"n"\n"2"\t7\t8\t"p"\n',
    ],
)
def test_row_names_stay_as_a_stored_index(text):
    table = read(text)
    assert (list(table.names), table.origin.stored_index) == (["x0", "a", "b", "y"], (0,))
    assert [row[1:] for row in values(table)] == [[1, 2, "n"], [7, 8, "p"]]
    assert fitted(table).columns == ("a", "b")


def test_a_made_up_name_is_never_a_written_one():
    assert list(read(",x0,x1\n0,1,2\n1,3,4\n").names) == ["x0_", "x0", "x1"]


def test_a_lone_column_with_units_is_not_split_at_spaces():
    table = read("term\n5 months\n12 months\n")
    assert (list(table.names), table.units) == (["term"], {0: "months"})


def test_a_side_note_is_not_the_label():
    assert read("1,2,n,\n3,4,p,checked\n5,6,n,\n7,8,p,\n").label == "x2"


@pytest.mark.parametrize("save", [as_csv, as_sheet])
@pytest.mark.parametrize(
    "rows",
    [
        [["Exported", "2026-01-05", "by finance"], ["a", "b", "y"], [1, 2, "n"], [7, 8, "p"]],
        [["a", "b", "y"], [1, 2, "n"], ["a", "b", "y"], [7, 8, "p"]],
    ],
)
def test_a_note_and_a_repeated_header_are_passed_over(rows, save):
    table = read(save(rows))
    assert (list(table.names), values(table)) == (["a", "b", "y"], [[1, 2, "n"], [7, 8, "p"]])


def test_quotes_that_belong_to_a_value_stay():
    assert values(read("a,y\n1,'-1'\n2,'1'\n")) == [[1, "'-1'"], [2, "'1'"]]
    assert values(read('a\ty\n"big" fan\t1\nrod\t0\n')) == [['"big" fan', 1], ["rod", 0]]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("age,income\n25,12\n,\n55,80\n", 3),
        ("age,income\n25,12\n\n55,80\n,\n", 3),
        (",\n25,12\n", 2),
        ("age,income\nunknown,unknown\n25,12\n55,80\n", 3),
        ("age,income\nyears,EUR\n25,12\n", 1),
        ("age,income\n25,12\n55,80\n,\nTotal,92\n", 2),
    ],
)
def test_every_row_to_predict_is_kept(text, rows):
    model = fitted(read("age,income,y\nyears,EUR,\n20,10,n\n30,20,n\n60,90,p\n"))
    assert read(text, expected=model).rows == rows


def test_an_upload_keeps_empty_rows_unless_it_has_a_label():
    assert read("a,b\n1,2\n,\n3,4\n,\n").rows == 3
    assert read("a,y\n1,2\n,\n3,4\n,\n").rows == 2


@pytest.mark.parametrize("late", ["007", str(2**53 + 1)])
def test_a_late_code_keeps_its_spelling(late):
    table = read("a,y\n" + "1,0\n2,1\n" * 600 + f"{late},1\n")
    assert late in map(str, table.labels("a", LIMITS).classes)


def test_numbers_are_read_to_the_last_bit():
    random = np.random.default_rng(0)
    numbers = (random.normal(size=3000) * 10.0 ** random.integers(-305, 305, 3000)).tolist()
    halfway = [(Decimal(x) + Decimal(np.nextafter(x, 9))) / 2 for x in random.random(300).tolist()]
    cells = [form % x for form in ("%r", "%.6e", "%.25e") for x in numbers]
    cells += [f"{x:.{at % 22}f}" for at, x in enumerate(random.normal(0, 1e4, 3000))]
    cells += [
        *map(str, halfway),
        "9007199254740993",
        "5e-324",
        "1.7976931348623157e308",
        "-.5",
        "5.",
    ]
    table = read("a,y\n" + "".join(f"{cell},1\n" for cell in cells))
    assert table.block[:, 0].tolist() == [float(cell) for cell in cells]


def test_with_no_header_columns_go_by_position_and_the_last_is_the_label():
    table = read(as_csv(ROWS))
    assert (table.names[0], table.label, values(table)) == ("x0", "x4", ROWS)
    assert read(as_csv(ROWS), label="x0").summary()["classes"] == ["Lyon", "Nice, south", "Orléans"]


@pytest.mark.parametrize("header", ["0,1,2,label", "2019,2020,2021,kind"])
def test_columns_may_be_named_by_numbers(header):
    table = read(f"{header}\n" + as_csv(row[1:] for row in ROWS))
    assert (list(table.names), table.rows) == (header.split(","), 150)


def test_the_header_can_be_stated():
    assert list(read("5,3\n1,0\n", header=True).names) == ["5", "3"]
    assert read("red,yes\nblue,no\n", header=False).rows == 2


@pytest.mark.parametrize(
    "labels",
    [
        ["EU", "NA"],
        ["no", "yes"],
        ["01", "1"],
        ["0.50", "1.5"],
        [2**53, 2**53 + 1],
        ["false", "true"],
    ],
)
def test_labels_stay_as_typed_whichever_column_is_named(labels):
    table = read(as_csv([["kind", "a"], [labels[0], 1], [labels[1], 2], ["", 3]]))
    found = table.labels("kind", LIMITS)
    assert repr(found.classes) == repr(tuple(labels))
    assert found.codes.tolist() == [0, 1, -1]


@pytest.mark.parametrize("stray", ["about 39.1", "#DIV/0!", "inf", "1e999", "1.5.2", "3e"])
@pytest.mark.parametrize("count", [4, 150])
def test_a_stray_cell_is_refused_by_a_fit_and_never_makes_a_category(stray, count):
    rows = people(count)
    rows[2][1] = stray
    table = read(as_csv([HEADER, *rows]))
    assert (types(table)["weight"], values(table)) == ("number", rows)
    with pytest.raises(InvalidInput, match=rf"'weight'.* row 2 .*'{stray}'"):
        fitted(table)
    assert fitted(table, features=["income"]).columns == ("income",)


def test_marks_for_gaps_are_missing_cells():
    rows = people(150)
    for row, mark in zip(rows[5:], ["", "NA", "n/a", "?", "NaN", "-"], strict=False):
        row[1] = mark
    assert read(as_csv([HEADER, *rows])).summary()["columns"][1]["missing"] == 6


def test_numbers_that_become_categories_are_reported():
    table = read("a,y\n" + "1,0\n2,1\n3,0\nlow,1\nhigh,0\n" * 4)
    assert types(table)["a"] == "category"
    assert "looks like numbers" in table.warnings[0]


def test_a_stated_type_keeps_the_spelling():
    text = "zip,y\n" + "".join(f"{code:05},{code % 2}\n" for code in range(300))
    assert values(read(text, types={"ZIP": "category"}))[7] == ["00007", 1]


def test_quotes_and_line_breaks_within_cells():
    rows = [['5" pipe', 1], ['say "hi",\nthen go', 0]] * 60
    assert values(read(as_csv([["a", "y"], *rows]))) == rows
    assert values(read('a,y\n5" pipe,1\nrod,0\n'))[0] == rows[0]


def test_an_ambiguous_comma_is_refused_until_the_mark_is_stated():
    text = "a;y\n1,234;0\n950;1\n"
    with pytest.raises(InvalidInput, match=r"'1,234'.*\?decimal="):
        read(text)
    assert values(read(text, decimal="comma"))[0] == [1.234, 0]
    assert values(read(text, decimal="point"))[0] == [1234, 0]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "is empty"),
        ("a,b,y\n", "no rows of data"),
        ("a,b,y\n1,2,0\n3,1\n4,5,0\n", "Line 3 has 2 cells"),
        ("a,b,y\n1,2,0\n3,5,2,1\n4,5,0\n", "Line 3 has 4 cells"),
        ('a,y\n1,no\n2,"yes\n3,no\n', "Line 3 cannot be read"),
        ("a,a,y\n1,2,0\n", "both called 'a'"),
        (CLEAN * 8 + "Lyon,1\n" + CLEAN, "Line 1209 has 2 cells"),
    ],
    ids=range(7),
)
def test_refusals_name_the_cause(body, message):
    with pytest.raises(InvalidInput, match=message):
        read(body)


@pytest.mark.parametrize(
    "body", [bytes(range(256)), b"\x1f\x8b\x08", b"<!DOCTYPE html>", b"%PDF-1"]
)
def test_other_formats_are_named_as_such(body):
    with pytest.raises(UnsupportedFormat):
        read(body)


@pytest.mark.parametrize(
    ("limit", "edge"), [("max_rows", 150), ("max_features", 5), ("max_cells", 750)]
)
def test_limits_hold_at_their_edge(limit, edge):
    assert read(CLEAN, Limits(**{limit: edge})).rows == 150
    with pytest.raises(TooLarge, match=limit.upper()):
        read(CLEAN, Limits(**{limit: edge - 1}))


def test_what_is_written_reads_back_the_same():
    rows = [["=1+1", -1.5, "NA"], ["'=2", "NA", "-1"], ["@x", 1e308, "+ve"], ["a\nb", "", "NA"]]
    table = read(as_csv([["+name", "b", "y"], *rows]))
    written = to_csv(table)
    assert written.startswith(b"'+name,b,y\n'=1+1,-1.5,NA\n")
    assert values(read(written)) == values(table)
    assert values(read(to_csv(read(CLEAN)))) == ROWS
