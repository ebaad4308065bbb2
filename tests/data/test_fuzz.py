"""Damaged input of every format gives a usable table or a clean refusal."""

import json
import random
from contextlib import suppress

import pytest

from marginline.data import Table
from marginline.data.output import to_csv, to_records
from marginline.data.read import delimited, json_body
from marginline.errors import InvalidInput, TooLarge, UnsupportedFormat
from tests.data import samples
from tests.data.samples import HEADER, LIMITS, people

ROUNDS = 150
ROWS = people(6)
PIECES = [
    *(bytes([byte]) for byte in b'\0\n\r\t ",;:.-#[]{}e0\xff'),
    *(b"1e308", b"1e999", b"NaN", b"null", b"true", b"9" * 25, b"\\ud800", b"\xed\xa0\x80", b"[]"),
]
BOOK = samples.as_xlsx(lambda book: samples.add_sheet(book, [HEADER, *ROWS]))
SEEDS = {
    "tiny": b"a,y\n1,0\n2,1\n",
    "csv": samples.as_csv([HEADER, *ROWS]).encode(),
    "large csv": samples.as_csv(people(110), delimiter=";").encode(),
    "libsvm": b"+1 1:0.5 3:1\n-1 2:1e-3\n-1\n",
    "arrays": json.dumps({"X": [[1, 2.5], [3, 4]], "y": [0, 1], "features": ["a", "b"]}).encode(),
    "records": json.dumps({"records": [{"a": 1, "b": "x", "y": 0}, {"a": 2.5, "y": 1}]}).encode(),
    "parquet": samples.as_parquet({"a": [1.5, 2], "y": ["p", "q"]}, compression="uncompressed"),
    "zip": BOOK,
    "xlsx": BOOK,
}


def damaged(body, chance, keep_length=False):
    body = bytearray(body)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(body) + 1)
        if keep_length:
            body[at - 1] = chance.randrange(256)
        else:
            body[at : at + chance.choice([0, 0, 1, 5])] = chance.choice([b"", *PIECES])
    return bytes(body)


def use(body):
    table = Table.from_bytes(samples.read(body).to_bytes())
    json.dumps([table.summary(), to_records(table, 0, 9)], allow_nan=False)
    to_csv(table)
    table.labels(None, LIMITS)
    encoder = samples.fitted(table)
    samples.encode_new(encoder, samples.read(body, expected=encoder))


@pytest.mark.parametrize("kind", SEEDS)
def test_damaged_files(kind, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_BYTES", 1000)
    monkeypatch.setattr(json_body, "_SMALL_BYTES", 0)
    chance = random.Random(kind)
    use(SEEDS[kind])
    for _ in range(ROUNDS):
        if kind == "xlsx":
            body = samples.rezipped(
                BOOK, lambda name, part: damaged(part, chance) if "sheet1" in name else part
            )
        else:
            body = damaged(SEEDS[kind], chance, keep_length=kind in ("parquet", "zip"))
        with suppress(InvalidInput, TooLarge, UnsupportedFormat):
            use(body)
