"""Videos, which a player asks for in ranges of bytes: Safari plays none without that."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from email.utils import formatdate
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from weakref import WeakValueDictionary

from starlette.datastructures import Headers
from starlette.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

from marginline.api.services import in_thread
from marginline.limits import MB

MP4 = "video/mp4"
KEPT_BYTES = 16 * MB


class Video(NamedTuple):
    content: bytes
    headers: dict[str, str]  # which tell this encoding from any other of the same frames


class Videos:
    """The videos last asked for, so that all the ranges of one come from one rendering."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, Video] = OrderedDict()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def get(self, identity: str, render: Callable[[], Awaitable[bytes]]) -> Video:
        async with self._turns.setdefault(identity, asyncio.Lock()):
            video = self._kept.pop(identity, None) or _labelled(await render(), identity)
            while sum(len(each.content) for each in self._kept.values()) > KEPT_BYTES:
                self._kept.popitem(last=False)
            self._kept[identity] = video
            return video


def _labelled(content: bytes, identity: str) -> Video:
    tag = f'"{identity}-{blake2b(content, digest_size=8).hexdigest()}"'
    return Video(content, {"ETag": tag, "Last-Modified": formatdate(usegmt=True)})


class VideoResponse(Response):
    def __init__(self, video: Video, headers: Mapping[str, str]) -> None:
        self._shared_headers = {**headers, **video.headers, "Accept-Ranges": "bytes"}
        super().__init__(video.content, headers=self._shared_headers, media_type=MP4)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "range" not in Headers(scope=scope):
            await super().__call__(scope, receive, send)
            return
        with TemporaryDirectory() as folder:  # Starlette serves ranges of files alone
            path = Path(folder, "video")
            await in_thread(path.write_bytes, self.body)
            ranged = FileResponse(path, headers=self._shared_headers, media_type=MP4)
            await ranged(scope, receive, send)
