from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from marginline.data.dates import read_dates
from marginline.errors import InvalidInput
from tests.data.samples import (
    LIMITS,
    add_sheet,
    as_csv,
    as_parquet,
    as_xlsx,
    encode_new,
    fitted,
    read,
    types,
    values,
)

MOMENTS = [datetime(1995, 1, 1) + timedelta(minutes=53_773 * step) for step in range(300)]


def file_of(cells):
    return as_csv([["when", "y"], *([cell, row % 2] for row, cell in enumerate(cells))])


def learnt(cells, **options):
    return fitted(read(file_of(cells), **options), features=["when"])


def elapsed(encoder, cells, **options):
    return encode_new(encoder, read(file_of(cells), expected=encoder, **options))[0][:, 0].tolist()


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f"),
        *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y %H:%M", "%m-%d-%Y", "%m/%d/%Y %I:%M:%S %p"),
        *("%d %b %Y", "%d-%b-%y", "%b %d, %Y", "%A, %B %d, %Y at %I:%M%p", "%d%b%Y"),
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
def test_spellings_are_read_as_python_reads_them(spelling):
    cells = [moment.strftime(spelling) for moment in MOMENTS]
    table = read(file_of(cells))
    assert types(table)["when"] == "date"
    assert [row[0] for row in values(table)] == cells
    days = [(datetime.strptime(cell, spelling) - MOMENTS[0]) / timedelta(1) for cell in cells]
    X, _ = fitted(table, features=["when"]).encode(table, None, LIMITS)
    np.testing.assert_allclose(X[:, 0], days, rtol=0, atol=1e-9)


def test_offsets_give_the_same_instant():
    cells = [
        "2024-03-01T00:30:00.25+05:30",
        "2024-02-29 11:00:00.25-0800",
        "2024-02-29 19:00:00.25",
    ]
    instant = datetime(2024, 2, 29, 19, 0, 0, 250_000, UTC).timestamp()
    assert read_dates(cells).day_first[:-1].tolist() == [instant] * 3


def test_typed_dates_are_dates():
    days = [date(2024, 1, 5), date(2024, 3, 1), None]
    times = pl.Series(days).cast(pl.Datetime("ns"))
    zoned = times.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Kolkata")
    files = [as_parquet({"when": each, "y": [0, 1, 0]}) for each in (days, times, zoned)]
    rows = [["when", "y"], *zip(days, [0, 1, 0], strict=True)]
    for file in [*files, as_xlsx(lambda book: add_sheet(book, rows))]:
        column = read(file).summary()["columns"][0]
        facts = [column[key] for key in ("type", "min", "max", "missing")]
        assert facts == ["date", "2024-01-05", "2024-03-01", 1]


@pytest.mark.parametrize(
    "cells", [["1.2.10", "1.3.11"], ["12-10-11", "20-11-05"], ["10:30", "11:45"], ["May", "June"]]
)
def test_lookalikes_are_not_dates(cells):
    assert types(read(file_of(cells * 3)))["when"] == "category"


def test_compact_dates_are_numbers_unless_declared():
    cells = ["20240105", "20240301"]
    assert types(read(file_of(cells)))["when"] == "number"
    assert elapsed(learnt(cells, types={"when": "date"}), cells) == [0, 56]


def test_an_unsettled_order_is_refused_only_in_use():
    cells = ["01/01/2024", "01/02/2024", "01/03/2024"]
    assert read(file_of(cells)).summary()["columns"][0]["min"] is None
    with pytest.raises(InvalidInput, match=r"row 1 .*\?dayfirst="):
        learnt(cells)
    assert elapsed(learnt(cells, dayfirst=True), cells) == [0, 31, 60]
    assert elapsed(learnt(cells, dayfirst=False), cells) == [0, 1, 2]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["01/02/2024", "03/04/2024"], {"dayfirst": True}, ["2024-02-01", "2024-04-03"]),
        (["1/2/24 8:00:00.5", "NA"], {"dayfirst": False}, ["2024-01-02T08:00:00.500", None]),
        (["01/02/2024", "03/04/2024"], {}, ["01/02/2024", "03/04/2024"]),
    ],
)
def test_records_keep_a_stated_order(cells, options, expected):
    assert [when for when, _ in values(read(file_of(cells), **options))] == expected


def test_the_model_remembers_the_order():
    encoder = learnt(["01/01/2024", "31/12/2024"])
    assert elapsed(encoder, ["01/02/2024", "2024-01-03"]) == [31, 2]
    with pytest.raises(InvalidInput, match=r"row 1 .*day first"):
        elapsed(encoder, ["01/02/2024", "01/13/2024"])
    assert elapsed(encoder, ["01/02/2024", "01/13/2024"], dayfirst=False) == [1, 12]
    with pytest.raises(InvalidInput, match="dayfirst"):
        elapsed(learnt(["2024-01-01", "2024-12-31"]), ["01/02/2024"])


@pytest.mark.parametrize(
    "cell", ["2023-02-29", "2024-13-01", "31/04/2024", "2024-01-01 25:00", "soon", "17"]
)
def test_a_date_that_does_not_exist_is_refused_with_its_row(cell):
    cells = ["2024-01-01", "2024-01-02", cell]
    assert read(file_of(cells)).summary()["columns"][0]["stray"] == 1
    with pytest.raises(InvalidInput, match=r"row 2 .*not a date"):
        learnt(cells)


@pytest.mark.parametrize(
    ("hours", "count", "cycles"),
    [
        (1, 5, []),
        (1, 48, ["day"]),
        (24, 7, ["week"]),
        (7 * 24, 60, ["year"]),
        (25, 400, ["day", "week", "year"]),
    ],
)
def test_terms_are_the_cycles_that_training_covers(hours, count, cycles):
    encoder = learnt([MOMENTS[0] + timedelta(hours=hours * step) for step in range(count)])
    waves = [f"when:{cycle}_{shape}" for cycle in cycles for shape in ("sin", "cos")]
    assert encoder.terms == ("when:elapsed_days", *waves)


def test_cycles_start_at_midnight_and_on_monday():
    encoder = learnt([datetime(2024, 1, 1) + timedelta(hours=step) for step in range(200)])
    X, _ = encode_new(encoder, read(file_of(["2024-01-08 06:00"]), expected=encoder))
    week = 2 * np.pi / 28
    np.testing.assert_allclose(X, [[7.25, 1, 0, np.sin(week), np.cos(week)]], atol=1e-12)


def test_gaps_get_the_median_and_far_dates_a_warning():
    encoder = learnt(["2024-01-01", "NaT", "2024-01-02", "2024-01-05", ""])
    X, warnings = encode_new(encoder, read(file_of(["NA", "2025-01-01"]), expected=encoder))
    assert X.tolist() == [[1], [366]]
    assert "median, 2024-01-02" in warnings[0]
    assert "has 2025-01-01 here" in warnings[1]


def test_a_model_of_dates_as_categories_reads_a_column_typed_as_dates():
    cells = ["5 Jan 2024", "01/02/2024"] * 2
    encoder = learnt(cells, types={"when": "category"})
    assert encode_new(encoder, read(file_of(cells)))[0].tolist() == [[0, 1], [1, 0]] * 2


def test_a_last_date_to_predict_is_not_taken_for_a_note():
    encoder = learnt(["2024-01-01", "2024-01-09"])
    assert read("when,y\n5 Jan 2024,\n6 Jan 2024,\nTotal,\n", expected=encoder).rows == 2
