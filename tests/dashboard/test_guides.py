"""The page that a guide has its reader write, and the API's documentation page."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.dashboard.guide import code_block


def test_the_guides_example_draws_margins_from_another_origin(locked_screen, site, demo):
    folder, origin = site
    screen = locked_screen
    example = code_block("html").replace("http://127.0.0.1:8000", screen.url)
    (folder / "index.html").write_text(example.replace("my-read-key", "read-key"))
    (folder / "favicon.ico").touch()
    screen.page.goto(origin)
    screen.requests.clear()

    expect(screen["circle"]).to_have_count(4)
    expect(screen["polyline"]).to_have_count(3)
    window = np.array([[demo["view"][axis][end] for axis in "xy"] for end in ("min", "max")])
    separator = demo["separators"][0]
    for line, level in zip(screen["polyline"].all(), (0, -1, 1), strict=True):
        pixels = np.array([pair.split(",") for pair in line.get_attribute("points").split()], float)
        points = window[0] + (pixels / (600, -400) + (0, 1)) * (window[1] - window[0])
        assert points @ separator["weights"] + separator["bias"] == pytest.approx([level] * 2)


def test_the_api_documentation_works_with_no_other_host(screen):
    screen.open().page.get_by_role("link", name="API", exact=True).click()
    screen[".opblock-summary-path[data-path='/health/live']"].click()
    expect(screen[".opblock.is-open .responses-wrapper"]).to_be_visible()
    assert not screen.other_hosts()
