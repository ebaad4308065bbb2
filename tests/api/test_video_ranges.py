"""A video in ranges of bytes, as Safari asks for it."""

import asyncio
import os

import pytest

from marginline.api.videos import KEPT_BYTES, Videos
from tests.api.calls import TWO_POINTS, refused, train


@pytest.mark.slow
def test_ranges_add_up_to_the_video(client):
    model = f"/models/{train(client, TWO_POINTS, epochs=2)['id']}"

    def get(**headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return client.get(f"{model}/animation.mp4", headers=named)

    probe, whole = get(range="bytes=0-1"), get()
    size, tag = len(whole.content), whole.headers["etag"]
    assert (whole.status_code, whole.headers["accept-ranges"]) == (200, "bytes")
    assert (probe.status_code, probe.headers["content-range"]) == (206, f"bytes 0-1/{size}")
    assert (probe.headers["content-type"], probe.headers["etag"]) == ("video/mp4", tag)
    assert probe.content + get(range="bytes=2-", if_range=tag).content == whole.content
    assert get(range="bytes=-100").content == whole.content[-100:]
    assert get(range=f"bytes={size}-").status_code == 416

    of_another_encoding = get(range="bytes=2-", if_range=tag[:-1] + '0"')
    assert (of_another_encoding.status_code, of_another_encoding.content) == (200, whole.content)
    unchanged = get(if_none_match=tag)
    assert (unchanged.status_code, unchanged.headers["etag"]) == (304, tag)
    client.delete(model)
    refused(get(range="bytes=0-1"), 404)


def test_a_video_is_rendered_once_until_others_push_it_out():
    async def render():
        await asyncio.sleep(0)
        return os.urandom(KEPT_BYTES // 2 + 1)

    async def ask():
        videos = Videos()
        together = await asyncio.gather(videos.get("a", render), videos.get("a", render))
        await videos.get("b", render)
        later = await videos.get("a", render)
        for name in "cde":
            await videos.get(name, render)
        return *together, later, await videos.get("a", render)

    first, second, later, anew = asyncio.run(ask())
    assert first is second is later
    assert anew.headers["ETag"] != first.headers["ETag"]
