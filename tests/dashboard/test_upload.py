"""The upload step, and the list of stored datasets."""

import pytest
from playwright.sync_api import expect

from tests.api.calls import ok, upload

SHOP = "id,spend,zone,joined,churn\n" + "".join(
    f"{row},{row % 7}.5,{row % 3},0{row % 9 + 1}/02/2024,{'yes' if row % 7 > 3 else 'no'}\n"
    for row in range(40)
)


def stored(api, name):
    items = ok(api.get("/datasets", params={"limit": 1000}))["items"]
    return [each for each in items if each["name"] == name]


def wait_until_stored(screen, api, name, copies):
    for _ in range(200):
        if len(found := stored(api, name)) == copies:
            return found
        screen.page.wait_for_timeout(50)
    pytest.fail(f"{len(found)} copies of {name} are stored, not {copies}")


def choose(screen, control, value):
    screen["#upload"].get_by_label(control).select_option(value)


def line(screen, column):
    return screen["#read-columns li"].filter(has=screen[f"b:text-is('{column}')"])


def test_the_label_the_types_and_what_is_left_out_can_be_changed(screen, api):
    screen.open().choose_file("shop.csv", SHOP)
    choose(screen, "Label", "churn")
    expect(line(screen, "churn")).to_contain_text("The label")
    expect(line(screen, "id")).to_contain_text("Left out as an identifier")
    expect(line(screen, "joined")).to_contain_text("choose the Date order")
    choose(screen, "Date order", "true")
    choose(screen, "Type of zone", "category")
    line(screen, "joined").get_by_role("checkbox").check()
    line(screen, "spend").get_by_role("checkbox").uncheck()
    screen.press("Use this table")

    [dataset] = wait_until_stored(screen, api, "shop.csv", 1)
    assert screen.state("data") == dataset["id"]
    assert dataset["columns"][2]["type"] == "category"
    screen.settle().press("Save model")
    model = ok(api.get(f"/models/{screen.state('model')}"))
    assert (model["label"], model["features"]) == ("churn", ["zone", "joined"])


def test_edited_rows_keep_the_order_of_their_dates(screen, api):
    dataset = upload(api, SHOP, label="churn", dayfirst=True)["id"]
    screen.open(f'data={dataset}&features=["spend","joined"]&edits={{"0":null}}')
    screen.press("Save model")
    model = ok(api.get(f"/models/{screen.state('model')}"))
    edited = ok(api.get(f"/datasets/{model['dataset_id']}"))
    [joined] = [column for column in edited["columns"] if column["name"] == "joined"]
    assert (edited["rows"], joined["min"], joined["max"]) == (39, "2024-02-01", "2024-02-09")


def test_a_file_that_is_refused_has_a_way_on(screen, api):
    screen.open().choose_file("marks.csv", 'size,label\n"1,234",a\n"2,345",b\n')
    expect(screen["#upload [role=alert]"]).to_contain_text("under Decimal mark")
    screen.refused(422)
    choose(screen, "Decimal mark", "comma")
    expect(line(screen, "size")).to_contain_text("1.234")
    choose(screen, "First row", "false")
    expect(line(screen, "x0")).to_contain_text("size")
    screen.page.keyboard.press("Escape")
    wait_until_stored(screen, api, "marks.csv", 0)


def test_a_label_with_too_many_classes_can_be_predicted_as_a_number(screen):
    prices = "".join(f"{row % 9},{row}\n" for row in range(150))
    screen.open().choose_file("prices.csv", f"rooms,label\n{prices}")
    expect(screen["#upload [role=alert]"]).to_contain_text("set Task to Regress")
    screen.refused(413)
    choose(screen, "Task", "regress")
    screen.press("Use this table")
    expect(screen.fact("Training RMSE")).to_be_visible()


def test_a_late_reading_is_neither_shown_nor_kept(screen, api):
    held = []
    screen.open().page.route("**/datasets?name=late.csv", lambda route: held.append(route))
    screen.choose_file("late.csv", "a,label\n1,x\n2,y\n")
    choose(screen, "First row", "false")
    expect(line(screen, "x0")).to_be_visible()
    with screen.page.expect_response(lambda response: response.request.method == "DELETE"):
        held[0].continue_()
    expect(line(screen, "x0")).to_be_visible()
    assert [each["rows"] for each in stored(api, "late.csv")] == [3]
    screen["#upload"].get_by_role("button", name="Cancel").click()
    wait_until_stored(screen, api, "late.csv", 0)


def test_datasets_are_listed_by_name_and_size_and_can_be_deleted(screen, api):
    dataset = upload(api, "a,label\n1,x\n2,y\n3,y\n", name="three rows")
    screen.open().press("Stored datasets…")
    screen["#datasets .entry"].filter(has_text="three rows").get_by_text("3 rows, 2 col").click()
    assert screen.state("data") == dataset["id"]

    screen.settle().press("Stored datasets…")
    screen.page.once("dialog", lambda question: question.accept())
    screen.press("Delete three rows")
    expect(screen["#datasets"]).not_to_contain_text("three rows")
    expect(screen["#title"]).not_to_contain_text("three rows")
    assert stored(api, "three rows") == []
