"""Small tables for tests, and the files that they can be saved as."""

import csv
import io
import zipfile

import numpy as np
import polars as pl
import xlsxwriter

from marginline.data import ReadOptions, read_table
from marginline.data.output import to_records
from marginline.features import Encoder, choose_features, match
from marginline.limits import Limits

LIMITS = Limits()
HEADER = ["town", "weight", "income", "balance", "label"]


def people(count=30):
    random = np.random.default_rng(3)
    return [
        [
            ["Orléans", "Lyon", "Nice, south"][row % 3],
            round(random.uniform(40, 99), 2),
            round(random.uniform(1000, 90_000), 2),
            int(random.integers(-3000, 9000)),
            ["stay", "leave"][row % 2],
        ]
        for row in range(count)
    ]


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return file.getvalue()


def as_xlsx(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        fill(book)
    return file.getvalue()


def add_sheet(book, rows, name=None, top=0, left=0):
    sheet = book.add_worksheet(name)
    for at, row in enumerate(rows):
        sheet.write_row(top + at, left, row)
    return sheet


def as_parquet(columns, **options):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file, **options)
    return file.getvalue()


def rezipped(data, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def read(body, limits=LIMITS, **options):
    data = body.encode() if isinstance(body, str) else body
    return read_table(data, ReadOptions(**options), limits)


def values(table):
    return [list(record.values()) for record in to_records(table, 0, table.rows)]


def types(table):
    return {column["name"]: column["type"] for column in table.summary()["columns"]}


def fitted(table, missing="impute", rows=None, features=None):
    chosen = choose_features(table, table.labels(None, LIMITS), features)
    return Encoder.learn(table, table.label, chosen.positions, rows, missing)


def encode_new(encoder, table):
    found = match(table, encoder.columns, "y", encoder.source)
    X, warnings = encoder.encode_new(table, found.positions, None, LIMITS)
    return X, found.warnings + warnings
