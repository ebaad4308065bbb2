"""The keyboard, a phone, and both themes."""

import pytest
from playwright.sync_api import expect

VIEW = {axis: {"min": 0, "max": 10} for axis in "xy"}


def tab_to(screen, name, key="Tab"):
    for _ in range(40):
        screen.page.keyboard.press(key)
        if screen.page.evaluate("document.activeElement.id") == name:
            return
    pytest.fail(f"{key} never reaches #{name}")


def keys(screen, *names):
    for name in names:
        screen.page.keyboard.press(name)
        screen.settle()


def test_the_keyboard_alone_draws_moves_predicts_and_saves(screen):
    screen.open("data=drawn&C=1000")
    tab_to(screen, "plot")
    keys(screen, "Enter")
    tab_to(screen, "tool", "Shift+Tab")
    keys(screen, "ArrowDown")
    tab_to(screen, "plot")
    keys(screen, *["ArrowRight"] * 6, "Enter")
    before = screen.vertices(VIEW)[0, 0]
    assert before > 5

    keys(screen, "Space", *["ArrowRight"] * 6, "Space")
    assert screen.vertices(VIEW)[0, 0] - 5 == pytest.approx(2 * (before - 5), abs=0.02)

    tab_to(screen, "tool", "Shift+Tab")
    keys(screen, "Home")
    tab_to(screen, "plot")
    keys(screen, "ArrowRight", "ArrowRight", "Enter")  # off the point, which would be explained
    expect(screen["#readout"]).to_contain_text("Predicts B")

    tab_to(screen, "C", "Shift+Tab")
    keys(screen, "ArrowLeft")
    expect(screen["#C"]).to_have_attribute("aria-valuetext", "790")
    tab_to(screen, "save")
    keys(screen, "Enter")
    expect(screen["#subtitle"]).to_contain_text("Saved")


@pytest.mark.chromium_only
def test_a_phone_needs_no_sideways_scrolling_and_a_finger_drags(open_screen):
    screen = open_screen(viewport={"width": 340, "height": 700}, has_touch=True, is_mobile=True)
    screen.open(
        'data=drawn&hard=true&edits={"0":{"x":2,"y":5,"class":"A"},"1":{"x":8,"y":5,"class":"B"}}'
    )
    assert screen.page.evaluate("document.documentElement.scrollWidth") == 340

    touch = screen.page.context.new_cdp_session(screen.page)
    for kind, points in (("Start", [(8, 5)]), ("Move", [(7, 5)]), ("Move", [(4, 5)]), ("End", [])):
        fingers = [dict(zip("xy", screen.pixel(VIEW, point), strict=True)) for point in points]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert screen.settle().vertices(VIEW)[:, 0] == pytest.approx([3, 3], abs=0.05)


@pytest.mark.chromium_only
def test_the_theme_follows_the_system_until_it_is_switched(open_screen):
    screen = open_screen(color_scheme="dark").open()
    expect(screen["body"]).to_have_css("background-color", "rgb(16, 19, 24)")
    screen.press("Theme")
    screen.page.reload()
    expect(screen.settle()["body"]).to_have_css("background-color", "rgb(244, 245, 247)")
