"""Files as pandas, spreadsheet libraries and other programs really save them."""

import datetime
import decimal
import io
import re
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from marginline.errors import InvalidInput, UnsupportedFormat
from tests.data.samples import (
    HEADER,
    add_sheet,
    as_csv,
    as_parquet,
    as_xlsx,
    people,
    read,
    rezipped,
    values,
)

FRAME = pd.DataFrame({"a": [1.5, None, 3.5], "town": ["Nice", "Lyon", None], "y": [0, 1, 0]})
ROWS = [[1.5, "Nice", 0], [None, "Lyon", 1], [3.5, None, 0]]
TOWNS = {
    "cp1251": "город,y\nМосква,да\nКазань,нет\n",  # noqa: RUF001
    "gbk": "城市,y\n北京,是\n上海,否\n",
    "shift_jis": "都市,y\n東京,はい\n大阪,いいえ\n",
    "cp949": "도시,y\n서울,예\n부산,아니오\n",
    "cp1252": "ville,y\nOrléans,été\nLyon,hiver\n",
}


def lines(table):
    return [",".join(row) for row in (table.names, *values(table))]


def index_names(table):
    return [table.names[at] for at in table.origin.stored_index]


@pytest.mark.parametrize("encoding", TOWNS)
def test_a_code_page_is_guessed_with_a_warning_or_stated_without(encoding):
    body = TOWNS[encoding].encode(encoding)
    guessed, stated = read(body, header=True), read(body, header=True, encoding=encoding)
    assert lines(guessed) == lines(stated) == TOWNS[encoding].split()
    assert guessed.origin.encoding in guessed.warnings[0]
    assert (stated.origin.encoding, stated.warnings) == (encoding, ())


@pytest.mark.parametrize("town", ["Zürich", "Genève", "Málaga", "København"])
def test_a_few_western_letters_are_not_taken_for_another_script(town):
    text = as_csv([HEADER, *people(12)]).replace("Orléans", town)
    assert values(read(text.encode("cp1252")))[0][0] == town


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_no_guess(encoding):
    table = read("é,y\n1,a\n2,b\n".encode(encoding))
    assert (table.names[0], table.warnings) == ("é", ())
    assert table.origin.encoding == encoding.removesuffix("-sig")


def test_one_bad_byte_is_reported():
    body = "a,y\n1,été\n".encode() + b"2,hiver\n" * 50_000 + b"3,\xe9\n"
    assert "guessed" in read(body).warnings[0]
    with pytest.raises(InvalidInput, match="Line 50003 has the byte E9"):
        read(body, encoding="utf-8")


@pytest.mark.parametrize("encoding", ["klingon", "hex", "zlib", "rot13", "punycode", "a\0"])
def test_only_text_encodings_are_taken(encoding):
    with pytest.raises(InvalidInput, match="not a text encoding"):
        read("a,y\n1,0\n", encoding=encoding)


@pytest.mark.parametrize("start", ["@relation t", "% Iris\n%\n\n@RELATION\tiris"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_arff_is_refused_by_name(start, encoding):
    text = f"{start}\n@attribute a numeric\n@attribute class {{n,p}}\n@data\n1,n\n30,p\n"
    with pytest.raises(UnsupportedFormat, match="ARFF"):
        read(text.encode(encoding))


@pytest.mark.parametrize(
    "text",
    [
        "1 qid:1\t1:1 2:3\n-1 qid:1\t2:1\n",
        "1\t1:1\t2:3\n-1\t2:1\n",
        "1.000000e+00 1:1 2:3\n-1.000000e+00 2:1\n",
    ],
)
def test_libsvm_as_other_programs_write_it(text):
    table = read(text)
    assert repr(table.summary()["classes"]) == "[-1, 1]"
    assert table.block.toarray().tolist() == [[1, 3], [0, 1]]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\n\n"])
def test_json_lines(end):
    assert values(read(FRAME.to_json(orient="records", lines=True).replace("\n", end))) == ROWS
    with pytest.raises(InvalidInput, match="Line 3"):
        read('{"é": 1}\n{"é": 2}\n{"é": }\n')


@pytest.mark.parametrize("orient", ["columns", "split"])
@pytest.mark.parametrize("index", [[0, 1, 2], [10, 9, 30], ["p", "q", "r"]])
def test_pandas_json_keeps_its_index_apart(orient, index):
    table = read(FRAME.set_axis(index).to_json(orient=orient))
    assert values(table) == [[*row, name] for row, name in zip(ROWS, index, strict=True)]
    assert (table.label, list(table.origin.stored_index)) == ("y", [3])


def test_pandas_json_by_rows_is_not_read_on_its_side():
    assert values(read(FRAME.to_json(orient="split", index=False))) == ROWS
    with pytest.raises(InvalidInput, match="rows or columns"):
        read(FRAME.to_json(orient="index"))


@pytest.mark.parametrize("columns", [["a", "town", "y"], ["a", "y"], ["town", "y"]])
def test_pandas_json_by_named_rows_is_known_by_its_types(columns):
    frame = FRAME[columns].set_axis(["p", "q", "r"])
    with pytest.raises(InvalidInput, match='name rows, as with orient="index"'):
        read(frame.to_json(orient="index"))
    with_stray = frame.assign(**{columns[0]: [0, "?", 1]})
    assert list(read(with_stray.to_json()).names[:-1]) == columns


def test_long_parquet_columns_read_as_short_ones_do():
    columns = {
        "town": ["Nice", None, "Lyon"],
        "member": [True, None, False],
        "share": [0.5, float("nan"), -1.5],
        "ratio": [float("-inf"), float("nan"), 2.5],
        "y": [2**53 + 1, None, 1],
    }
    long = {name: cells * 2000 for name, cells in columns.items()}
    assert values(read(as_parquet(long))) == values(read(as_parquet(columns))) * 2000


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (pd.RangeIndex(3), []),
        (pd.RangeIndex(5, 8, name="case"), ["case"]),
        (pd.Index([7, 2, 9]), ["__index_level_0__"]),
        (pd.Index(["p", "q", "r"], name="case"), ["case"]),
        (pd.MultiIndex.from_arrays([[1, 1, 2], [1, 2, 1]], names=["i", "j"]), ["i", "j"]),
    ],
)
def test_a_pandas_index_in_parquet_is_a_stored_index(index, names):
    table = read(FRAME.set_axis(index).to_parquet())
    assert index_names(table) == names
    assert [row[:3] for row in values(table)] == ROWS
    if len(names) == 1:
        assert [row[3] for row in values(table)] == list(index)


@pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "D"])
def test_parquet_periods_read_as_pandas_shows_them(frequency):
    periods = pd.PeriodIndex(["1969-11-03", "2024-02-29", None], freq=frequency)
    table = read(pd.DataFrame({"when": periods, "y": [0, 1, 0]}).to_parquet())
    assert [str(row[0]) for row in values(table)] == [*map(str, periods[:2]), "None"]


@pytest.mark.parametrize("zone", ["+05:30", "-03:00", "+00:00"])
def test_parquet_times_with_an_offset_keep_their_instant(zone):
    times = pd.to_datetime([f"2024-01-01T10:00{zone}"])
    [[text]] = values(read(pd.DataFrame({"when": times}).to_parquet()))
    assert pd.Timestamp(text) == times[0]


def test_parquet_with_empty_row_groups():
    rows, file = pa.Table.from_pandas(FRAME), io.BytesIO()
    with pq.ParquetWriter(file, rows.schema) as writer:
        for part in (rows[:0], rows, rows[:0]):
            writer.write_table(part)
    assert values(read(file.getvalue())) == ROWS


def test_parquet_columns_of_rarer_types():
    frame = FRAME.assign(
        half=pd.Series([0.5, 1, 2], dtype="float16"),
        price=[decimal.Decimal("1.25")] * 3,
        count=[decimal.Decimal(4)] * 3,
        clock=[datetime.time(9, 30)] * 3,
        span=pd.interval_range(0, 3),
    )
    table = read(frame.to_parquet())
    assert values(table)[0] == [*ROWS[0], 0.5, 1.25, 4, "09:30:00"]
    assert "'span'" in table.warnings[0]


def test_parquet_integers_keep_every_digit():
    large = [2**53, 2**53 + 1, 2**53 + 2]
    table = read(as_parquet({"code": large, "zone": [1, 2, 1]}), types={"zone": "category"})
    assert values(table) == [[large[0], 1], [large[1], 2], [large[2], 1]]
    assert table.type_at(1) == "category"


@pytest.mark.parametrize("body", [FRAME.to_parquet(), as_xlsx(lambda book: None)], ids=["pq", "xl"])
def test_a_file_that_was_cut_short_is_called_damaged(body):
    with pytest.raises(InvalidInput, match="damaged"):
        read(body[:-30])


def by_openpyxl(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def by_xlsxwriter(rows):
    return as_xlsx(lambda book: add_sheet(book, rows))


@pytest.mark.parametrize("save", [by_openpyxl, by_xlsxwriter])
def test_formulas_that_were_never_calculated_are_refused(save):
    rows = [["a", "twice", "y"], *([n, f"=A{n + 1}*2", n % 2] for n in range(1, 6))]
    with pytest.raises(InvalidInput, match=r"'twice'.*Open the workbook"):
        read(save(rows))
    totalled = [["town", "a", "y"], *(["Nice", n, n % 2] for n in range(5))]
    assert read(save([*totalled, ["Total", "=SUM(B2:B6)"]])).rows == 5


def test_formulas_that_came_to_zero_are_read():
    book = by_xlsxwriter([["a", "zero", "y"], [1, "=A2*0", 0], [2, "=A3*0", 1]])
    saved = rezipped(book, lambda _, part: part.replace(b' fullCalcOnLoad="1"', b""))
    assert values(read(saved)) == [[1, 0, 0], [2, 0, 1]]


@pytest.mark.parametrize(
    ("number_format", "number", "cell"),
    [
        ("[h]:mm:ss", 1.5208333333333333, "36:30:00"),
        ("hh:mm", 0.395833333333333, "09:30:00"),
        ("yyyy-mm-dd hh:mm", 45351.5, "2024-02-29 12:00:00"),
        ("0%", 0.07, "7%"),
        ("0.0%", 0.12345, "12.345%"),
        ('0"%"', 7, 7),
    ],
)
def test_a_cell_is_read_as_its_format_shows_it(number_format, number, cell):
    def fill(book):
        sheet = add_sheet(book, [["a", "y"], [1], [2]])
        sheet.write_column(1, 1, [number] * 2, book.add_format({"num_format": number_format}))

    assert read(as_xlsx(fill)).summary()["classes"] == [cell]


@pytest.mark.parametrize(("text", "decimal"), [("1,5", None), (1.5, "comma"), ("1.5", None)])
def test_a_percentage_is_the_same_whatever_the_decimal_mark(text, decimal):
    def fill(book):
        sheet = add_sheet(book, [["a", "share", "y"], [text, None, 0], [text, None, 1]])
        sheet.write_column(1, 1, [0.12345, 0.5], book.add_format({"num_format": "0%"}))

    assert values(read(as_xlsx(fill), decimal=decimal)) == [[1.5, 0.12345, 0], [1.5, 0.5, 1]]


def test_merged_cells_hold_for_every_row_that_they_span():
    def fill(book):
        sheet = add_sheet(book, [[], [None, "w", "h"], [None, 1, 2, 0], [None, 3, 4, 1]])
        for cells, text in {
            "A1:A2": "town",
            "B1:C1": "Size",
            "D1:D2": "y",
            "A3:A4": "Nice",
        }.items():
            sheet.merge_range(cells, text)

    table = read(as_xlsx(fill))
    assert list(table.names) == ["town", "w", "h", "y"]
    assert values(table) == [["Nice", 1, 2, 0], ["Nice", 3, 4, 1]]


def test_a_workbook_with_no_styles_and_a_wrong_size():
    book = by_xlsxwriter([list(FRAME), *ROWS])
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(file, "w") as new:
        for name in set(old.namelist()) - {"xl/styles.xml"}:
            part = old.read(name).replace(b"<c ", b'<c s="3" ')
            new.writestr(name, re.sub(rb'dimension ref="\S+"', b'dimension ref="A1"', part))
    assert values(read(file.getvalue())) == ROWS
