"""Bytes or JSON to a typed table."""

from marginline.data.csv_output import Coded, write_csv
from marginline.data.generators import GeneratorKind, generate
from marginline.data.options import FileFormat, ReadOptions
from marginline.data.read import read_table, warm
from marginline.data.read.inline import table_from_arrays, table_from_records
from marginline.data.read.json_body import json_text, looks_like_json, parse_json
from marginline.data.read.json_table import is_data_frame, json_table
from marginline.data.table import Labels, Table
from marginline.data.values import ColumnType, Label, match_class

__all__ = [
    "Coded",
    "ColumnType",
    "FileFormat",
    "GeneratorKind",
    "Label",
    "Labels",
    "ReadOptions",
    "Table",
    "generate",
    "is_data_frame",
    "json_table",
    "json_text",
    "looks_like_json",
    "match_class",
    "parse_json",
    "read_table",
    "table_from_arrays",
    "table_from_records",
    "warm",
    "write_csv",
]
