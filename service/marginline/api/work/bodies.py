"""A JSON body that holds no table, to its schema."""

from marginline.data import parse_json
from marginline.limits import Limits
from marginline.numerics.arrays import Buffer
from marginline.schemas.validation import Schema, validate


def checked(body: Buffer, schema: type[Schema], limits: Limits) -> Schema:
    return validate(schema, parse_json(body, limits))
