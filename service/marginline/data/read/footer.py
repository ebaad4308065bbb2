"""How much a Parquet file unpacks to. Polars does not say, so the headers are read here."""

from typing import Any

_STRUCT, _BINARY, _DOUBLE, _BYTE = 12, 8, 7, 3
_BOOLEANS, _INTEGERS, _LISTS = (1, 2), (4, 5, 6), (9, 10)
_MOST_DEPTH = 16


def unpacked_size(data: bytes) -> tuple[int, int]:
    """Bytes and values, by the headers of the pages, which is what a decoder goes by.

    Raises ValueError or LookupError, or the like, if the file is damaged.
    """
    footer_length = int.from_bytes(data[-8:-4], "little")
    if footer_length > len(data) - 12:
        raise ValueError("its footer is cut short")
    size = values = covered = 0
    for group in _Reader(data, len(data) - 8 - footer_length).struct().get(4, ()):
        for chunk in (column[3] for column in group[1]):
            start = min(chunk[9], chunk.get(11) or chunk[9])
            covered += chunk[7]
            if min(start, chunk[7]) < 0 or covered > len(data):
                raise ValueError("its columns overlap")
            reader = _Reader(data, start)
            while reader.at < start + chunk[7]:
                page = reader.struct()
                count = (page.get(5) or page.get(8) or page[7])[1]
                if min(page[2], page[3], count) < 0:
                    raise ValueError("a page has a negative size")
                size, values, reader.at = size + page[2], values + count, reader.at + page[3]
    return size, values


class _Reader:
    """Thrift's compact protocol. A struct is a dict by field number."""

    def __init__(self, data: bytes, at: int) -> None:
        self.data, self.at = data, at

    def struct(self, depth: int = 0) -> dict[int, Any]:
        fields: dict[int, Any] = {}
        number = 0
        while head := self._byte():
            number = number + (head >> 4) if head >> 4 else self._integer()
            fields[number] = None if head & 15 in _BOOLEANS else self._value(head & 15, depth + 1)
        return fields

    def _value(self, kind: int, depth: int) -> Any:
        if kind in _INTEGERS:
            return self._integer()
        if kind in (_BINARY, _DOUBLE):
            length = self._varint() if kind == _BINARY else 8
            self.at += length
            return None
        if kind == _BYTE or kind in _BOOLEANS:
            return self._byte()
        if kind == _STRUCT and depth < _MOST_DEPTH:
            return self.struct(depth)
        if kind in _LISTS and depth < _MOST_DEPTH:
            head = self._byte()
            count = self._varint() if head >> 4 == 15 else head >> 4
            if count <= len(self.data) - self.at:
                return [self._value(head & 15, depth + 1) for _ in range(count)]
        raise ValueError("its footer is malformed")

    def _byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def _varint(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            byte = self._byte()
            number |= (byte & 127) << shift
            if byte < 128:
                return number
        raise ValueError("its footer is malformed")

    def _integer(self) -> int:
        number = self._varint()
        return (number >> 1) ^ -(number & 1)
