"""The dashboard in a real browser."""

import os
import shutil

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import duration, header, marginline, row
from tests.dashboard.conftest import FLAGS
from tests.dashboard.screen import Screen

MOVES = 200
WARM_UP = 20
MOST = 0.016

# The page's own clock times each move: until the new fit is in the document and laid out, and
# until the browser has painted the next frame, which also waits for the display's next tick.
STOPWATCH = """() => {
    const drawing = document.getElementById("drawing");
    window.lap = new Promise((resolve) => {
        let start;
        const elapsed = () => performance.now() - start;
        const begin = () => (start = performance.now());
        addEventListener("pointermove", begin, {capture: true, once: true});
        const observer = new MutationObserver(() => {
            observer.disconnect();
            drawing.getBoundingClientRect();
            const redrawn = elapsed();
            requestAnimationFrame(() => setTimeout(() => resolve([redrawn, elapsed()])));
        });
        observer.observe(drawing, {subtree: true, attributeFilter: ["d"]});
    });
}"""


def drag(options):
    """Dragging one of the 600 reference rows in Chromium, from pointer move to refitted picture"""
    header("Kernel", "Redrawn: median", "95th percentile", "Target", "Painted: median")
    path = os.environ.get("MARGINLINE_TEST_BROWSER") or shutil.which("chromium")
    with marginline() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        dataset = server.http.post("/datasets/generate", {"kind": "fixed_covariance"})["id"]
        answer = server.http.post("/svm/preview?points=true", {"dataset": dataset})
        for kernel in ("linear", "rbf"):
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            screen = Screen(page, server.url).open(f"kernel={kernel}")
            start = screen.pixel(answer["view"], answer["points"][0]["point"])
            redrawn, painted = np.transpose(_laps(page, start)[WARM_UP:]) / 1000
            assert not screen.errors, screen.errors[0]  # a refusal is quicker than a fit
            median, slow = np.percentile(redrawn, [50, 95])
            target = duration(MOST) + (", missed" if median > MOST else "")
            row(kernel, duration(median), duration(slow), target, duration(np.median(painted)))
            page.close()


def _laps(page, start):
    """Lead the point around a circle, one move at a time."""
    page.mouse.move(*start)
    page.mouse.down()
    laps = []
    for angle in np.arange(WARM_UP + MOVES) / 5:
        page.evaluate(STOPWATCH)
        page.mouse.move(start[0] + 60 * np.cos(angle), start[1] + 60 * np.sin(angle))
        laps.append(page.evaluate("window.lap"))
    return laps
