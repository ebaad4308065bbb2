"""Query parameters."""

from dataclasses import replace
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from marginline.data import ColumnType, FileFormat, ReadOptions
from marginline.errors import InvalidInput
from marginline.schemas.bodies import ModelName, Name
from marginline.schemas.params import TaskName
from marginline.schemas.view import ViewQuery


class StrictQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class PageQuery(StrictQuery):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: str | None = Field(default=None, description="The `next` of the page before")


class RowsQuery(PageQuery):
    limit: int = Field(default=100, ge=1, le=10_000)


class FeaturesQuery(StrictQuery):
    label: str | None = Field(default=None, description="By default the dataset's label")
    task: TaskName | None = Field(default=None, description="By default the label decides")


class ModelsQuery(PageQuery):
    name: str | None = None
    kind: Literal["svm", "perceptron"] | None = None


class FileQuery(StrictQuery):
    format: FileFormat | None = Field(
        default=None, description="By default known from the file. `csv` is any delimited text"
    )
    type: list[str] = Field(
        default=[],
        description="`column:category`, or `number`, `text`, `date` or `vector`; repeatable",
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark, for a file that leaves it in doubt"
    )
    dayfirst: bool | None = Field(
        default=None, description="Whether 01/02/2024 is in February, if no date shows it"
    )
    header: bool | None = Field(
        default=None, description="Whether the first row holds names, if that is in doubt"
    )
    encoding: str | None = Field(
        default=None,
        max_length=40,
        description="Of text, such as `windows-1251`. By default the `charset`, or else detected",
    )

    def options(self, charset: str | None) -> ReadOptions:
        types: dict[str, Any] = {}
        for given in self.type:
            column, _, kind = given.rpartition(":")
            if not column or kind not in get_args(ColumnType):
                raise InvalidInput.at(
                    "?type",
                    "Write column:category, or number, text, date or vector after the colon.",
                )
            types[column] = kind
        return ReadOptions(
            format=self.format,
            types=types,
            decimal=self.decimal,
            header=self.header,
            dayfirst=self.dayfirst,
            encoding=self.encoding or charset,
        )


class UploadQuery(FileQuery):
    label: str | None = Field(default=None, description="The column that fits predict")
    name: Name | None = None

    def options(self, charset: str | None) -> ReadOptions:
        return replace(super().options(charset), label=self.label)


class PredictQuery(FileQuery):
    keep: list[str] = Field(
        default=[], description="An input column to return with the results; repeatable"
    )

    def options(self, charset: str | None) -> ReadOptions:
        options = super().options(charset)
        return replace(options, keep=self.keep) if self.keep else options


class ExportQuery(BaseModel):
    format: Literal["json", "onnx", "sql"] = "json"
    table: str | None = Field(
        default=None, min_length=1, max_length=1000, description="For SQL: the table to read"
    )
    rows: bool = Field(
        default=False, description="Include a sample of the training rows, and support vectors"
    )

    def check(self) -> None:
        if (self.format == "sql") != (self.table is not None):
            raise InvalidInput("`format=sql` and `table`, the table that it reads, go together.")
        if self.rows and self.format != "json":
            raise InvalidInput("Only a JSON export can hold training rows. Drop `rows`.")


class EvaluateQuery(BaseModel):
    outlier: list[str] = Field(
        default=[], description="For a novelty model: a class whose rows are outliers; repeatable"
    )


class ImportQuery(StrictQuery):
    name: ModelName | None = Field(default=None, description="In place of the exported name")


class PreviewQuery(ViewQuery):
    surface: bool = Field(default=False, description="Also answer with the surface")
    points: bool = Field(default=False, description="Also answer with the points")
    explain: int | None = Field(
        default=None, ge=0, description="Also explain this row of `dataset`, counted from 0"
    )


class AnimationQuery(ViewQuery):
    fps: float = Field(default=4, ge=0.5, le=50, description="Frames a second")
