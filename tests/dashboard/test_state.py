"""The page shows one state, whatever the order in which answers come."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.calls import fit, ok


def open_saved(screen, model):
    screen[f"#{model['id']}"].click()
    expect(screen["#subtitle"]).to_contain_text("Saved")
    return screen.settle()


def stored(api, records, **query):
    return ok(api.post("/datasets", json={"records": records, "label": "kind"}, params=query))["id"]


def test_a_slow_answer_neither_holds_up_the_next_data_nor_is_drawn_on_it(screen):
    screen.open()
    held = screen.hold("**/svm/preview*")
    screen["#source"].select_option("moons")
    slow = held()
    screen["#source"].select_option("xor")
    expect(screen["#title"]).to_have_text("Linear SVM on xor")
    points = screen.settle().outline("points")

    with screen.page.expect_request_finished():
        slow.continue_()
    screen.page.wait_for_timeout(100)
    expect(screen["#title"]).to_have_text("Linear SVM on xor")
    assert screen.outline("points") == points


def test_a_failed_answer_leaves_no_figures_and_can_be_asked_for_again(screen):
    screen.open().page.route("**/svm/preview*", lambda route: route.fulfill(status=503), times=1)
    screen["#C"].fill("1")
    expect(screen["#refusal"]).to_contain_text("503")
    expect(screen.fact("Margin width")).to_be_hidden()
    screen.press("Try again")
    expect(screen["#drawing .boundary"]).to_have_count(1)
    screen.refused(503)


def test_back_does_not_bring_back_a_deleted_model(screen, api, reference):
    model = fit(api, reference, name="short-lived")
    open_saved(screen.open(), model)
    screen["#source"].select_option("xor")
    open_saved(screen.settle(), model)
    screen.page.once("dialog", lambda question: question.accept())
    screen.press("Delete")
    expect(screen["#subtitle"]).to_contain_text("Preview")

    screen.page.go_back()
    screen.page.go_back()
    expect(screen["#refusal"]).to_contain_text("deleted")
    expect(screen["#title"]).not_to_have_text("short-lived")
    expect(screen[f"#{model['id']}, #drawing .boundary"]).to_have_count(0)
    screen.press("Preview its settings")
    expect(screen["#subtitle"]).to_contain_text("Preview")
    screen.refused(404)


def test_a_saved_models_defaults_do_not_bind_the_next_fit(screen, api, reference):
    model = fit(api, reference)
    open_saved(screen.open(), model)
    with screen.page.expect_response("**/svm/preview*") as answer:
        screen.page.get_by_label("RBF").check()
    assert answer.value.json()["params"]["scale"] == "auto"

    screen.page.get_by_label("Perceptron").check()
    screen.press("Train")
    assert api.get(f"/models/{screen.state('model')}").json()["metrics"]["validation"]


def test_edited_rows_keep_their_column_types(screen, api):
    records = [{"a": i, "b": i % 5, "zone": i % 3, "kind": int(i > 9)} for i in range(20)]
    dataset = stored(api, records, type="zone:category")
    screen.open(f'data={dataset}&edits={{"0":{{"a":-1}}}}').press("Save model")
    terms = api.get(f"/models/{screen.state('model')}").json()["terms"]
    assert terms == fit(api, dataset)["terms"] == ["a", "b", "zone=0", "zone=1", "zone=2"]


def test_only_the_axes_is_offered_where_both_axes_are_features(screen, api):
    records = [{"a": i, "b": i % 5, "c": i % 3, "kind": int(i > 9)} for i in range(20)]
    screen.open(f"data={stored(api, records)}&plane=normal")["#features summary"].click()
    expect(screen.page.get_by_role("button", name="Only the axes")).to_have_count(0)
    screen.page.get_by_label("Slice").check()
    screen.press("Only the axes")
    expect(screen["#subtitle"]).to_contain_text("2 features")


def test_many_classes_and_only_categories_are_drawn(screen, api):
    records = [{"a": "xyz"[i % 3], "b": "pq"[i % 2], "kind": "ABC"[i % 3]} for i in range(30)]
    screen.open(f"data={stored(api, records)}")
    expect(screen["#drawing .boundary"]).to_have_count(1)
    screen.page.get_by_label("Perceptron").check()
    expect(screen.settle()["#refusal"]).to_be_hidden()
    screen.press("Train")
    expect(screen["#subtitle"]).to_contain_text("Saved")
    expect(screen["#drawing .boundary"]).to_have_count(1)


def test_resetting_the_points_can_be_undone(screen):
    screen.open('edits={"0":null}').press("Reset points")
    expect(screen["#subtitle"]).to_contain_text("600 rows")
    screen.press("Undo")
    expect(screen["#subtitle"]).to_contain_text("599 rows")


def test_models_of_one_name_are_told_apart(screen, api, reference):
    soft, firm = (fit(api, reference, name="twin", C=C) for C in (0.01, 100))
    screen.open()
    expect(screen[f"#{soft['id']}"]).to_contain_text("C 0.01")
    expect(screen[f"#{firm['id']}"]).to_contain_text(
        re.compile(r"% training.*C 100.*y from x0, x1")
    )


@pytest.mark.parametrize(
    ("choices", "typed", "params"),
    [
        (["Regress"], {"epsilon": "0.3"}, {"task": "regress", "epsilon": 0.3}),
        (["Novelty"], {"nu": "-1"}, {"task": "novelty", "nu": 0.1, "kernel": "rbf"}),
        (["Novelty", "Classify"], {}, {"task": "classify"}),
    ],
)
def test_the_task_and_its_setting_reach_the_model(screen, api, choices, typed, params):
    screen.open("data=blobs&rows=60&hard=true")
    for choice in choices:
        screen.page.get_by_role("radio", name=choice).check()
    for name, text in typed.items():
        if name == "nu":  # a slider, of powers of ten
            screen["#nu"].fill(text)
        else:
            screen.type(f"[name={name}]", text)
    screen.press("Save model")
    assert params.items() <= api.get(f"/models/{screen.state('model')}").json()["params"].items()


def test_a_phone_has_the_actions_in_sight(open_screen):
    screen = open_screen(viewport={"width": 390, "height": 700}).open()
    for action in ("#find", "#save", "#tune"):
        expect(screen[action]).to_be_in_viewport(ratio=1)
