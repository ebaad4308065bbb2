"""Previewing, editing and saving SVMs."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.api.calls import fit, train

REFERENCE = {"weights": [-0.743727, 5.355440], "bias": -2.209649}
SQUARE = "a,b,label\n0,0,no\n0,2,no\n4,0,yes\n4,2,yes\n"
FLOWERS = "length,width,height,kind\n" + "".join(
    f"{centre + row % 3},{centre * (row % 2) + row / 7},{row % 5},{kind}\n"
    for centre, kind in ((0, "iris"), (5, "lily"), (10, "rose"))
    for row in range(12)
)


def preview(api, dataset, **fields):
    return api.post("/svm/preview", json={"dataset": dataset, **fields}).json()


def scores(points, separator):
    return points @ separator["weights"] + separator["bias"]


def test_opens_on_the_reference_data_with_its_margins(screen, api, reference):
    screen.open()
    view = preview(api, reference)["view"]
    assert scores(screen.vertices(view), REFERENCE) == pytest.approx([0, 0], abs=1e-4)
    margins = scores(screen.vertices(view, "margin"), REFERENCE)
    assert margins == pytest.approx([-1, -1, 1, 1], abs=1e-4)
    assert screen.outline("support").count("M") == 107
    expect(screen.fact("Margin width")).to_have_text("0.3699")
    expect(screen.fact("Certificate")).to_contain_text("optimal")


def test_visits_share_one_stored_dataset(screen, api):
    screen.open("data=circles")
    before = api.get("/datasets").json()
    screen.page.reload()
    expect(screen["#subtitle"]).to_contain_text("Preview")
    assert api.get("/datasets").json() == before


def test_the_lines_follow_the_sliders(screen, api, reference):
    screen.open()
    screen["#C"].fill("-2")
    answer = preview(api, reference, C=0.01)
    drawn = screen.settle().vertices(answer["view"], "margin")
    assert scores(drawn, answer["separators"][0]) == pytest.approx([-1, -1, 1, 1], abs=1e-6)

    screen.page.get_by_label("RBF").check()
    screen["#gamma"].fill("1")
    answer = preview(api, reference, C=0.01, kernel="rbf", gamma=10)
    expected = np.concatenate(answer["separators"][0]["boundary"])
    assert screen.settle().vertices(answer["view"]) == pytest.approx(expected, abs=1e-6)


def test_a_dragged_point_moves_the_lines_and_survives_a_reload(screen, api):
    screen.open("C=1000").upload("square.csv", SQUARE)
    view = preview(api, screen.state("data"))["view"]
    screen.drag(view, (4, 0), (3, 0))
    screen.drag(view, (4, 2), (3, 2))
    assert screen.vertices(view)[:, 0] == pytest.approx([1.5, 1.5], abs=0.02)

    moved = screen.outline()
    screen.page.wait_for_url(re.compile("edits=.*%223%22"))
    screen.page.reload()
    assert screen.settle().outline() == moved
    screen.press("Reset points")
    assert screen.settle().vertices(view)[:, 0] == pytest.approx([2, 2])


def test_clicks_add_and_remove_points_on_a_blank_page(screen):
    view = {axis: {"min": 0, "max": 10} for axis in "xy"}
    screen.open("data=drawn&hard=true")
    screen.click(view, (2, 5))
    screen["#tool"].select_option(label="add B")
    screen.click(view, (8, 5))
    screen.click(view, (4, 5))
    assert screen.vertices(view)[:, 0] == pytest.approx([3, 3], abs=0.05)
    screen["#tool"].select_option("remove")
    screen.click(view, (4, 5))
    assert screen.vertices(view)[:, 0] == pytest.approx([5, 5], abs=0.05)

    # The API numbers the remaining rows afresh, and a drag must still move the right one.
    screen["#tool"].select_option(label="add B")
    screen.click(view, (6, 5))
    screen.press("Save model")
    expect(screen["#subtitle"]).to_contain_text("Saved · 3 rows")
    screen.settle().drag(view, (6, 5), (7, 5))
    expect(screen["#subtitle"]).to_contain_text("Preview · 3 rows")
    assert screen.vertices(view)[:, 0] == pytest.approx([4.5, 4.5], abs=0.05)


def test_one_feature_gives_upright_lines_and_no_y_axis(screen, api):
    screen.open("C=1000").upload("line.csv", "dose,label\n0,no\n1,no\n3,yes\n4,yes\n")
    view = preview(api, screen.state("data"))["view"]
    assert screen.vertices(view, "margin")[:, 0] == pytest.approx([1, 1, 3, 3])
    expect(screen["#drawing .name"]).to_have_text(["dose"])


def test_data_too_large_to_preview_can_still_be_fitted(screen):
    screen.open("data=blobs&rows=6000")
    expect(screen["#readout"]).to_contain_text("Press Save model")
    expect(screen["#refusal"]).to_be_hidden()
    screen.refused(413)
    screen.press("Save model")
    expect(screen["#subtitle"]).to_contain_text("Saved · 6,000 rows")
    expect(screen["#drawing .boundary"]).to_have_count(1)


def test_a_dropped_file_takes_a_label_axes_and_a_plane(screen):
    screen.open()
    screen.page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "flowers.csv"));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        FLOWERS,
    )
    screen.press("Use this table")
    expect(screen["#refusal"]).to_contain_text("kind")
    screen.refused(422)
    screen["#label"].select_option("kind")
    expect(screen["#subtitle"]).to_have_text("Preview · 36 rows · 3 features · 3 classes")
    expect(screen["#drawing .boundary"]).to_have_count(3)

    screen["#x"].select_option("height")
    screen.settle()["#y"].select_option("length")
    expect(screen["#drawing .name"]).to_have_text(["height", "length"])
    expect(screen["#warnings"]).to_contain_text("slice")

    screen.page.get_by_label("Normal plane").check()
    expect(screen["#drawing .boundary"]).to_have_count(1)
    expect(screen["#drawing .name"].first).to_contain_text("distance")
    screen.page.get_by_label("Slice").check()
    expect(screen["#held"]).to_be_visible()

    screen["#features summary"].click()
    screen.press("Only the axes")
    expect(screen["#subtitle"]).to_contain_text("2 features")


def test_a_refusal_is_in_the_apis_words_and_leaves_the_points(screen, api, reference):
    screen.open().page.get_by_label("Hard margin").check()
    expect(screen["#refusal"]).to_have_text(preview(api, reference, C="hard")["detail"])
    expect(screen["#drawing .boundary"]).to_have_count(0)
    assert screen.outline("points").count("M") == 300

    screen["#file"].set_input_files({"name": "empty.csv", "mimeType": "text/csv", "buffer": b""})
    detail = api.post("/datasets", files={"file": ("empty.csv", b"", "text/csv")}).json()["detail"]
    expect(screen["#upload [role=alert]"]).to_have_text(detail)
    screen.refused(422)


def test_a_saved_model_can_be_reopened_and_deleted(screen, api):
    screen.open("data=moons&kernel=rbf&C=10")
    screen["#model-name"].fill("two moons")
    screen.press("Save model")
    model = api.get(f"/models/{screen.state('model')}").json()
    assert model["name"] == "two moons"
    assert (model["params"]["kernel"], model["params"]["C"]) == ("rbf", 10)
    saved = screen.settle().outline()

    screen["#source"].select_option("blobs")
    expect(screen["#title"]).to_have_text("RBF SVM on blobs")
    screen["#C"].fill("0")
    screen["#models button"].filter(has_text="two moons").click()
    expect(screen["#title"]).to_have_text("two moons")
    expect(screen["#C-value"]).to_have_text("10")
    assert screen.outline() == saved
    cells = [str(cell) for row in model["metrics"]["train"]["confusion_matrix"] for cell in row]
    expect(screen["#confusion td[class]"]).to_have_text(cells)

    screen.page.once("dialog", lambda question: question.accept())
    screen.press("Delete")
    expect(screen["#subtitle"]).to_contain_text("Preview")
    assert api.get(f"/models/{model['id']}").status_code == 404


def test_tuning_sets_the_sliders_to_the_winner(screen, api):
    screen.open("data=circles&rows=60&kernel=rbf&C=0.002").press("Tune")
    params = api.get(f"/models/{screen.state('model')}").json()["params"]
    assert float(screen["#C-value"].inner_text()) == pytest.approx(params["C"], rel=0.01)
    assert float(screen["#gamma-value"].inner_text()) == pytest.approx(params["gamma"], rel=0.01)


@pytest.mark.parametrize("saved", [False, True])
def test_a_click_predicts(screen, api, saved):
    screen.open("C=1000").upload("square.csv", SQUARE)
    view = preview(api, screen.state("data"))["view"]
    if saved:
        screen.press("Save model")
        expect(screen["#subtitle"]).to_contain_text("Saved")
    for x, label in ((3, "yes"), (0.5, "no")):
        screen.click(view, (x, 1))
        expect(screen["#readout"]).to_contain_text(f"Predicts {label}")
        score = re.search(r"score (.*)\)", screen["#readout"].inner_text())[1]
        assert float(score.replace("−", "-")) == pytest.approx((x - 2) / 2, abs=0.01)
    assert any(url.endswith("/predict") for url in screen.requests) == saved


def test_a_slice_moves_with_its_held_value_and_recovers_from_a_bad_one(screen, api):
    dataset = {"X": [[0, 0, 0], [2, 0, 2]], "y": [0, 1]}
    model = api.post("/svm/fit", json={"dataset": dataset, "C": 1000}).json()["id"]
    view = {"x": {"min": -2, "max": 4}, "y": {"min": -1, "max": 1}}
    screen.open(f"model={model}&x=x0&y=x1&bounds=[-2,4,-1,1]")["#held summary"].click()
    screen.type("#held input", "0\n")
    assert screen.settle().vertices(view)[:, 0] == pytest.approx([2, 2])

    screen.type("#held input", "high\n")
    expect(screen["#refusal"]).to_contain_text("high")
    screen.press("Reset view")
    expect(screen["#drawing .boundary"]).to_have_count(1)
    screen.refused(422)


def test_a_held_value_stays_as_typed_while_the_picture_is_redrawn(screen, api):
    model = fit(api, {"X": [[0, 0, 0], [2, 0, 2]], "y": [0, 1]})["id"]
    screen.open(f"model={model}&x=x0&y=x1")["#held summary"].click()
    held = screen.hold("**/margins*")
    screen.type("#held input", "1\n")
    screen.type("#held input", "25")
    held().continue_()
    expect(screen.settle()["#held input"]).to_have_value("25")


@pytest.mark.parametrize(
    ("learn", "cells", "between", "named"),
    [
        (fit, [0, 5, 9], "null", "All classes"),
        (fit, [0, 5, 9], '["b","c"]', "b against c"),
        (fit, [0, 5, 9], '["b"]', "b"),
        (fit, ["u", "v", "w"], "null", "a against b"),  # with no number, the API chooses a pair
        (train, [0, 5, 9], '["a","b"]', "a and b"),
    ],
)
def test_the_lines_menu_names_what_is_drawn(screen, api, learn, cells, between, named):
    model = learn(api, {"X": [[cell] for cell in cells] * 4, "y": list("abc") * 4})["id"]
    screen.open(f"model={model}&between={between}")
    expect(screen["#between option:checked"]).to_have_text(named)


def test_back_returns_to_the_last_dataset(screen):
    screen.open()["#source"].select_option("xor")
    expect(screen["#title"]).to_contain_text("xor")
    screen.page.go_back()
    expect(screen["#title"]).to_contain_text("fixed_covariance")
    expect(screen["#source"]).to_have_value("fixed_covariance")


def test_a_garbled_url_falls_back_to_the_defaults(screen):
    screen.open("C=abc&edits=5&bounds=%7B&features=true&kernel=cubic&learner=oracle")
    expect(screen.fact("Margin width")).to_have_text("0.3699")
