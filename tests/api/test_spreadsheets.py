"""One sheet gives one answer, saved as CSV or as xlsx."""

import csv
import io
import json

import pytest
import xlsxwriter

from tests.api.calls import fit, ok, predict, refused, upload


def as_csv(sheet):
    text = io.StringIO()
    csv.writer(text).writerows([["" if cell is None else cell for cell in row] for row in sheet])
    return text.getvalue()


def as_xlsx(sheet):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        page = book.add_worksheet()
        for number, row in enumerate(sheet):
            page.write_row(number, 0, row)
    return file.getvalue()


@pytest.fixture(params=[as_csv, as_xlsx])
def save(request):
    return request.param


@pytest.fixture(scope="module")
def model(client):
    return fit(client, {"X": [[0, 0, 0], [6, 8, 1]], "y": [0, 1], "features": ["a", "b", "c"]})


def ask(client, model, content, **options):
    return client.post(f"/models/{model['id']}/predict", content=content, **options)


def test_a_gap_in_a_lone_column_gets_its_result(client, save):
    model = fit(client, {"X": [[0], [6]], "y": [0, 1], "features": ["a"]})
    cells = [[1], [None], [None], [6]]
    assert ok(ask(client, model, save([["a"], *cells]))) == predict(client, model, X=cells)
    assert len(ok(ask(client, model, "a\n1\n\n6\n\n\n"))["labels"]) == 3
    assert len(ok(ask(client, model, "a\n" + "1.5\n\n" * 60_000))["labels"]) == 119_999


def test_an_empty_row_gets_its_result_and_a_warning(client, model, save):
    content = save([["a", "b", "c"], [1, 2, 0], [None] * 3, [6, 8, 1]])
    answer = ok(ask(client, model, content))
    assert (
        answer["scores"] == predict(client, model, X=[[1, 2, 0], [None] * 3, [6, 8, 1]])["scores"]
    )
    assert "1 missing cell" in answer["warnings"][0]
    as_text = ask(client, model, content, headers={"Accept": "text/csv"})
    assert json.loads(as_text.headers["Marginline-Warnings"]) == answer["warnings"]


def test_an_odd_first_row_is_not_taken_for_units(client, model, save):
    below = [[1, 2, 0]] * 3
    assert len(ok(ask(client, model, save([["a", "b", "c"], ["-"] * 3, *below])))["labels"]) == 4
    stray = save([["a", "b", "c"], ["pending", None, None], *below])
    assert "pending" in refused(ask(client, model, stray))


def test_an_empty_column_with_no_header_shifts_nothing(client, model):
    sheet = [[None, 8, 1, 1]]
    assert (
        ok(ask(client, model, as_csv(sheet)))["scores"]
        == predict(client, model, X=[[None, 8, 1]])["scores"]
    )
    assert "no header" in refused(ask(client, model, as_xlsx(sheet)))


def test_a_first_row_with_a_known_category_is_data(client):
    model = fit(client, upload(client, "size,g,y\n1,A,0\n2,1,1\n3,2,0\n4,A,1\n")["id"])
    assert len(ok(ask(client, model, "1.5,A\n2.5,1\n"))["labels"]) == 2


def test_a_percentage_is_the_fraction_that_a_spreadsheet_holds(client):
    dataset = upload(client, "p,y\n7%,0\n12.3%,0\n0.5,1\n90%,1\n")
    records = ok(client.get(f"/datasets/{dataset['id']}/rows"))["items"]
    assert [record["p"] for record in records] == [0.07, 0.123, 0.5, 0.9]


@pytest.mark.parametrize(
    "footer",
    [
        [["Source: the 2020 census", None, None]],
        [[None] * 3, ["Total", 9, 3], ["Average", 1.5, 0.5], ["All in kg", None, None]],
        [[None, "Total", 3]],
    ],
)
def test_a_footer_is_not_data(client, save, footer):
    dataset = upload(
        client, save([["id", "v", "y"], *([n, n / 2, n % 2] for n in range(6)), *footer])
    )
    assert (dataset["rows"], dataset["classes"]) == (6, [0, 1])
    assert dataset["warnings"]


@pytest.mark.parametrize("last", [["Max", 2, 1], ["Ann", "total", 1], ["Mary Ann", 2, None]])
def test_a_last_row_that_only_resembles_a_footer_is_kept(client, save, last):
    rows = [["name", "v", "y"], ["Al", 1, 0], ["Bo", 2, 1], ["Cy", 3, 0], last]
    assert upload(client, save(rows))["rows"] == 4


def test_a_file_that_curl_joined_into_one_line_is_refused(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "--data-binary" in refused(client.post("/datasets", content="1,2,03,4,1", headers=form))
    assert ok(client.post("/datasets", content="1,2,0\n3,4,1", headers=form))["rows"] == 2


def test_in_json_na_is_a_category(client):
    records = [{"region": region, "y": region == "NA"} for region in ("NA", "EU")]
    model = fit(client, {"records": records}, missing="error")
    assert model["terms"] == ["region=EU", "region=NA"]
    assert predict(client, model, records=records)["labels"] == [True, False]
    assert ok(ask(client, model, "region\nNA\nEU\n"))["labels"] == [True, False]


def test_a_fit_says_when_its_columns_may_not_be_what_was_meant(client):
    cells = ["unknown" if row % 5 == 0 else row % 4 + 0.5 for row in range(40)]
    dataset = upload(
        client, as_csv([["v", "y"], *([cell, row % 2] for row, cell in enumerate(cells))])
    )
    assert "looks like numbers" in fit(client, dataset["id"])["warnings"][0]
    measured = [{"x": row, "y": row / 7, "kind": row % 2} for row in range(12)]
    assert "measurement" in fit(client, {"records": measured})["warnings"][0]
