"""A model to the file that a client downloads."""

from importlib.util import find_spec

from marginline.errors import InvalidInput
from marginline.model import Model


def as_onnx(model: Model) -> bytes:
    if find_spec("onnx") is None:
        raise InvalidInput(
            "This server cannot write ONNX, as it lacks the extra `onnx`. "
            'Install that with: pip install ".[onnx]"'
        )
    from marginline.export.onnx_model import to_onnx

    return to_onnx(model)


def as_sql(model: Model, table: str, other_columns: list[str]) -> str:
    from marginline.export.sql_query import to_sql  # other calls need not wait for SQLAlchemy

    return to_sql(model, table, other_columns)
