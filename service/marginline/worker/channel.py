"""Messages between two of our own processes, over a pair of pipes."""

import io
import os
import pickle
import shutil
import sys
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import IO, Any, cast

import numpy as np

from marginline.limits import MB
from marginline.numerics.arrays import Buffer


class ChannelClosed(Exception):
    """The process at the other end is gone."""


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, memoryview):
            return memoryview, (pickle.PickleBuffer(value),)
        return NotImplemented


def dumps(value: object) -> bytes:
    return b"".join(_pickled(value))


def _pickled(value: object, stays_inside: Callable[[Any], bool] | None = None) -> list[Buffer]:
    """The pickle in parts, of which large buffers are the originals, not copies."""
    parts: list[Buffer] = []
    _Pickler(SimpleNamespace(write=parts.append), 5, buffer_callback=stays_inside).dump(value)
    return parts


def _framed(message: object) -> list[Buffer]:
    """The sizes of the message's large arrays, those arrays, and then all the rest."""
    large: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if len(buffer.raw()) < MB:
            return True
        large.append(buffer.raw())
        return False

    rest = _pickled(message, stays_inside)
    return [pickle.dumps(list(map(len, large))), *large, *rest]


class Channel:
    """Any thread may send; one receives."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()

    @classmethod
    def to_parent(cls) -> "Channel":
        """Takes over standard input and output, so that a stray print harms nothing."""
        channel = cls(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(sys.stderr.fileno(), 1)
        return channel

    def send(self, *message: object, file: IO[bytes] | None = None) -> None:
        """A message, then the bytes of `file` for `receive_bytes`."""
        parts = _framed(message)  # whole before any is written, so that a failure leaves no half
        with self._sending:
            try:
                self._outgoing.writelines(parts)
                if file is not None:
                    _copy(file, self._outgoing)
                self._outgoing.flush()
            except (OSError, ValueError) as error:
                raise ChannelClosed from error

    def receive(self) -> tuple[Any, ...]:
        try:
            sizes = pickle.load(self._incoming)
            # NumPy asks for huge pages, which fill several times as quickly as a bytes object.
            large = [self._fill(np.empty(size, np.uint8).data) for size in sizes]
            message: tuple[Any, ...] = pickle.load(self._incoming, buffers=large)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise ChannelClosed from error
        return message

    def receive_bytes(self, size: int) -> bytes:
        """As `bytes`, which the readers' libraries take without a copy."""
        if len(content := self._incoming.read(size)) < size:
            raise ChannelClosed
        return content

    def _fill(self, buffer: memoryview) -> memoryview:
        if cast(io.BufferedReader, self._incoming).readinto(buffer) < len(buffer):
            raise ChannelClosed
        return buffer


def _copy(file: IO[bytes], pipe: IO[bytes]) -> None:
    if sys.platform == "linux" and isinstance(file, io.BufferedRandom):  # within the kernel
        file.flush()
        pipe.flush()
        offset = 0
        while sent := os.sendfile(pipe.fileno(), file.fileno(), offset, 64 * MB):
            offset += sent
    else:
        shutil.copyfileobj(file, pipe, MB)


def rewind(file: IO[bytes]) -> int:
    """Go back to the file's start, and give its size."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size
