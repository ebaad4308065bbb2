"""Real datasets and models, and a look at what a store holds."""

from functools import cache

import numpy as np
from sqlalchemy import func, select

from marginline.data import table_from_arrays
from marginline.learn import fit
from marginline.limits import Limits
from marginline.model.stored import packed
from marginline.numerics.arrays import Packed
from marginline.schemas.params import SvmParams
from marginline.store import schema
from marginline.store.blobs import CHUNK_BYTES


def table():
    return table_from_arrays([[0, 0], [6, 8]], [0, 1], None, Limits())


def dataset():
    return Packed(table().summary(), table().to_bytes())


@cache
def model():
    return packed(fit(table(), SvmParams(), Limits()))


def bulky(chunks=2.5):
    return Packed({"rows": 1}, np.random.default_rng(0).bytes(int(chunks * CHUNK_BYTES)))


def execute(store, statement):
    with store.database.write() as connection:
        connection.execute(statement)


def count(store, table):
    with store.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def blob_ids(store):
    files = store.database.files
    with store.database.read() as connection:
        chunked = set(connection.scalars(select(schema.chunks.c.blob_id)))
    return chunked | {path.name for path in files.folder.glob("*")} if files else chunked


def ids(page):
    return [item["id"] for item in page["items"]]
