"""Bytes or JSON to a typed table, and a table to the matrix that a model works on."""

from marginline.tables.csv_output import Coded, write_csv
from marginline.tables.encoder import Encoder
from marginline.tables.features import choose_features, complete_rows
from marginline.tables.files import read_table, warm
from marginline.tables.generators import GeneratorKind, generate
from marginline.tables.inline import table_from_arrays, table_from_records
from marginline.tables.json_body import looks_like_json, parse_json
from marginline.tables.options import FileFormat, ReadOptions
from marginline.tables.scaling import Scaling
from marginline.tables.table import Labels, Table
from marginline.tables.values import ColumnType, Label, match_class

__all__ = [
    "Coded",
    "ColumnType",
    "Encoder",
    "FileFormat",
    "GeneratorKind",
    "Label",
    "Labels",
    "ReadOptions",
    "Scaling",
    "Table",
    "choose_features",
    "complete_rows",
    "generate",
    "looks_like_json",
    "match_class",
    "parse_json",
    "read_table",
    "table_from_arrays",
    "table_from_records",
    "warm",
    "write_csv",
]
