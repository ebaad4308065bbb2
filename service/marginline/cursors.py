"""A page's cursor: a whole number, written as text so that clients make nothing of it."""

import re

from marginline.errors import InvalidInput

_CURSOR = re.compile(r"[0-9]{1,18}")


def read_cursor(cursor: str) -> int:
    if not _CURSOR.fullmatch(cursor):
        detail = f"{cursor[:80]!r} is not a cursor. Pass a page's `next`, or none to start."
        raise InvalidInput.at("?cursor", detail)
    return int(cursor)
