"""What a page does with no script of ours: an `EventSource` and a `<video>`."""

import pytest

from tests.api.calls import ASYNC, TWO_POINTS, events, ok, train

FOLLOW_UNTIL_CLOSED = """url => new Promise(resolve => {
  const source = new EventSource(url), seen = [];
  for (const name of ["progress", "job"]) {
    source.addEventListener(name, event => seen.push([name, event.lastEventId]));
  }
  source.onerror = () => {
    const repeats = seen.filter(([name]) => name === "job").length > 1;
    if (source.readyState === EventSource.CLOSED || repeats) resolve(seen);
  };
})"""
LOAD_VIDEO = """url => new Promise((resolve, reject) => {
  const video = Object.assign(document.createElement("video"), { src: url, preload: "auto" });
  video.onerror = () => reject(video.error.message);
  video.oncanplaythrough = () => resolve([video.duration, video.seekable.end(0)]);
})"""


@pytest.fixture
def plain_page(browser, server):
    with browser.new_page() as page:
        page.goto(f"{server.url}/health/live")
        yield page


def test_an_event_source_gets_each_event_once_and_then_stops(plain_page, api):
    job = ok(api.post("/perceptron/train", json={"dataset": TWO_POINTS}, headers=ASYNC))
    url = f"/jobs/{job['id']}/events"
    seen = plain_page.evaluate(FOLLOW_UNTIL_CLOSED, url)
    assert seen == [[name, id] for name, id, _ in events(api.get(url))]
    assert (seen[0][0], seen[-1][0]) == ("progress", "job")
    # A client that has every progress event, and no more, still learns how the job ended.
    [(name, _, ended)] = events(api.get(url, headers={"Last-Event-ID": seen[-2][1]}))
    assert (name, ended["state"]) == ("job", "succeeded")


def test_a_video_loads_and_can_be_sought(plain_page, api):
    url = f"/models/{train(api, TWO_POINTS, epochs=3)['id']}/animation.mp4"
    with plain_page.expect_response(f"**{url}") as answered:
        seconds, seekable = plain_page.evaluate(LOAD_VIDEO, url)
    assert answered.value.status == 206
    assert seekable == seconds > 0
