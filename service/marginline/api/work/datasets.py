"""Bodies to tables, and tables to pages of rows."""

from dataclasses import replace
from typing import Any

from marginline.cursors import read_cursor
from marginline.data import (
    ReadOptions,
    Table,
    generate,
    is_data_frame,
    json_table,
    json_text,
    parse_json,
    read_table,
)
from marginline.data.output import to_records
from marginline.errors import InvalidInput
from marginline.features import Encoder
from marginline.features.selection import choose_features
from marginline.features.unfit import REASONS
from marginline.learn.tasks import choose_task
from marginline.limits import Limits
from marginline.numerics.arrays import Buffer, Packed
from marginline.schemas.answer import to_json
from marginline.schemas.bodies import Generate, InlineDataset
from marginline.schemas.params import SvmParams
from marginline.schemas.queries import FeaturesQuery, RowsQuery
from marginline.schemas.responses import DefaultFeatures, RowPage
from marginline.schemas.validation import validate


def packed(table: Table, limits: Limits) -> Packed:
    return Packed(table.summary(limits), table.to_bytes())


def as_table(dataset: Table | Packed) -> Table:
    return Table.from_bytes(dataset.blob) if isinstance(dataset, Packed) else dataset


def from_file(body: Buffer, options: ReadOptions, limits: Limits) -> tuple[Packed, str | None]:
    table = read_table(body, options, limits)
    return packed(table, limits), None


def from_json(body: Buffer, options: ReadOptions, limits: Limits) -> tuple[Packed, str | None]:
    """The dataset, and the name that its body gives it."""
    text = json_text(body, options.encoding)
    document, name = parse_json(text.utf8, limits), None
    if not (isinstance(document, list) or is_data_frame(document)):
        rows = validate(InlineDataset, document)
        name, options = rows.name, replace(options, types={**rows.types, **options.types})
    return packed(text.noted_in(json_table(document, options, limits)), limits), name


def inline_table(sent: Any, limits: Limits, pointer: str, expected: Encoder | None = None) -> Table:
    """`pointer` is where the rows stand in the request."""
    rows = validate(InlineDataset, sent, pointer)
    options = ReadOptions(types=rows.types, expected=expected)
    return json_table(dict(rows), options, limits, pointer)


def id_or_packed(dataset: Any, limits: Limits, pointer: str) -> str | Packed:
    if isinstance(dataset, str):
        return dataset
    if not isinstance(dataset, dict):
        raise InvalidInput.at(pointer, "Give a dataset's id, or an object with X and y or records.")
    return packed(inline_table(dataset, limits, pointer), limits)


def generated(request: Generate, limits: Limits) -> Packed:
    return packed(generate(request.kind, request.rows, request.seed, request.noise, limits), limits)


def default_features(table: Table, query: FeaturesQuery, limits: Limits) -> bytes:
    params = SvmParams(**query.model_dump(exclude_none=True))
    task = choose_task(table, params, limits)
    choice = choose_features(table, task.labels(table, params, limits))
    features = [table.names[at] for at in choice.positions]
    left_out = {name: REASONS[why] for why, names in choice.left_out.items() for name in names}
    return to_json(DefaultFeatures(task=task.name, features=features, left_out=left_out))


def page_of_rows(table: Table, query: RowsQuery) -> bytes:
    start = min(read_cursor(query.cursor or "0"), table.rows)
    # A page of a very wide table is cut short rather than refused.
    stop = min(start + min(query.limit, 1_000_000 // table.cells_per_row + 1), table.rows)
    following = str(stop) if stop < table.rows else None
    return to_json(RowPage(items=to_records(table, start, stop), next=following))
