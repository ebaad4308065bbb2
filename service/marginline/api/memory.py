"""Keeping the server's memory near what it uses. Only glibc needs this, so elsewhere it is idle."""

import ctypes
import platform

_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """Call it before any thread starts.

    Each thread would get a heap of its own, which stays as large as the largest body or dataset
    that ever passed through it.
    """
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)


def release_free_pages() -> None:
    """`free` gives back only the top of the heap, which one small survivor can pin."""
    if _glibc:
        _glibc.malloc_trim(0)
