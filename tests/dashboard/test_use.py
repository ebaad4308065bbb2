"""Trying a text, scoring a file, exporting and pinning."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.api.calls import fit, ok, predict, upload


@pytest.fixture(scope="module")
def model(api):
    return fit(api, upload(api, "size,label\n0.5,no\n1.5,no\n3.5,yes\n4.5,yes\n")["id"])


def downloaded(screen, button):
    with screen.page.expect_download() as download:
        screen.press(button)
    return download.value.path().read_bytes()


@pytest.mark.chromium_only
def test_a_scored_file_keeps_its_ids(screen, api, model):
    screen.open(f"model={model['id']}")
    screen.choose_file("new.csv", 'ref,size\n007,"1,234"\n008,"4,321"\n', "#score-file")
    screen.press("Download results")
    expect(screen["#scoring [role=alert]"]).to_contain_text("under Decimal mark")
    screen.refused(422)
    screen["#scoring"].get_by_label("Decimal mark").select_option("comma")

    rows = csv.DictReader(io.StringIO(downloaded(screen, "Download results").decode()))
    labels = predict(api, model, X=[[1.234], [4.321]])["labels"]
    assert [(row["ref"], row["label"]) for row in rows] == [("007", labels[0]), ("008", labels[1])]


@pytest.mark.chromium_only
def test_each_export_is_the_apis(screen, api, model):
    screen.open(f"model={model['id']}").page.get_by_text("Export", exact=True).click()
    screen.page.get_by_label("Table that the SQL reads").fill("boxes")
    for name, query in {"JSON": {}, "ONNX": {}, "SQL": {"table": "boxes"}}.items():
        export = api.get(f"/models/{model['id']}/export", params={"format": name.lower(), **query})
        assert downloaded(screen, name) == export.content


def test_a_name_is_pinned_and_unpinned(screen, api, model):
    screen.open(f"model={model['id']}").page.get_by_text("Pin a name").click()
    screen.page.get_by_label("Name to pin").fill("live one")
    screen.press("Pin")
    expect(screen["#pins b"]).to_have_text(["live one"])
    assert ok(api.get("/names/live one"))["model_id"] == model["id"]
    screen.press("Unpin live one")
    expect(screen["#pins b"]).to_have_count(0)
    assert api.get("/names/live one").status_code == 404


def test_the_words_are_those_of_the_text_typed_last(screen, api):
    lines = [f"free prize {n},spam\nlunch today {n},ham\n" for n in range(12)]
    dataset = upload(api, "note,label\n" + "".join(lines))["id"]
    screen.open(f"data={dataset}&model={fit(api, dataset)['id']}")
    held = []
    screen.page.route("**/explain", lambda route: held.append(route), times=1)
    with screen.page.expect_request("**/explain"):
        screen["#try-text textarea"].fill("lunch")
    screen["#try-text textarea"].fill("a prize")
    expect(screen["#try-text"]).to_contain_text("Predicts spam")
    with screen.page.expect_response("**/explain"):
        held[0].continue_()
    expect(screen["#words b"]).to_have_text(["prize"])
    expect(screen["#words"]).to_contain_text("for spam")
