"""What a caller can say about rows to predict."""

from pydantic import Field

from marginline.schemas.queries import FileQuery


class PredictQuery(FileQuery):
    keep: list[str] = Field(
        default=[], description="An input column to return with the results; repeatable"
    )
