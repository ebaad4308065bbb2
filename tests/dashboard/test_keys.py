"""The dashboard of a server that has keys."""

from playwright.sync_api import expect


def test_it_asks_until_the_key_is_right_and_remembers_it(locked_screen):
    screen = locked_screen.sign_in("wrong-key", settle=False)
    expect(screen["#key-dialog"]).to_be_visible()
    expect(screen["#key-reason"]).to_contain_text("did not accept that key")
    screen["#key"].fill("full-key")
    screen.press("Use key")
    expect(screen.fact("Margin width")).to_have_text("0.3699")
    screen.refused(401)

    screen.page.reload()
    screen.page.get_by_label("Perceptron").check()
    screen.press("Train")
    expect(screen["#subtitle"]).to_contain_text("Saved")
    assert not any("full-key" in url for url in [screen.page.url, *screen.requests])


def test_the_read_key_opens_on_the_newest_model(locked_screen, demo):
    screen = locked_screen.sign_in("read-key")
    expect(screen["#title"]).to_have_text("demo")
    expect(screen["#drawing .boundary"]).to_have_count(1)
    screen.refused(403)


def test_declining_leaves_the_reason_on_the_page(locked_screen):
    screen = locked_screen
    screen.page.goto(screen.url)
    expect(screen["#key-dialog"]).to_be_visible()
    reason = screen["#key-reason"].inner_text()
    screen.page.keyboard.press("Escape")
    expect(screen["#refusal"]).to_have_text(reason)
    expect(screen["#key-dialog"]).to_be_hidden()
    screen.refused(401)
