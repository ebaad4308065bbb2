"""JSON request bodies. Cells are checked by `data`, which is far quicker at it than Pydantic."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema, model_validator

from marginline.data import ColumnType, GeneratorKind
from marginline.errors import InvalidInput
from marginline.schemas.answer import described_as
from marginline.schemas.params import PerceptronParams, StrictFields, SvmParams, TuneParams

_SCALAR = {"type": ["number", "string", "boolean", "null"]}
_CELL = {"anyOf": [_SCALAR, {"type": "array", "items": {"type": "number"}, "minItems": 1}]}

Cells = Annotated[Any, WithJsonSchema({"type": "array", "items": _SCALAR})]
Grid = Annotated[Any, WithJsonSchema({"type": "array", "items": {"type": "array", "items": _CELL}})]
Records = Annotated[
    Any,
    WithJsonSchema({"type": "array", "items": {"type": "object", "additionalProperties": _CELL}}),
]


def _printable(name: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", name):
        raise ValueError("A name cannot hold control characters")
    return name


def _addressable(name: str) -> str:
    if "/" in name or name in (".", "..") or name.startswith("mdl_"):
        raise ValueError(
            "A model's name stands in URLs in place of its id, so it cannot hold '/', "
            "start with 'mdl_', or be '.' or '..'"
        )
    return name


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_printable)]
ModelName = Annotated[Name, AfterValidator(_addressable)]

TWO_POINTS: dict[str, Any] = {"X": [[0, 0], [6, 8]], "y": [0, 1]}
_FOUR_POINTS: dict[str, Any] = {"X": [[0, 0], [1, 0], [6, 8], [7, 8]], "y": [0, 0, 1, 1]}


def _examples(*examples: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": list(examples)})


class InlineDataset(StrictFields):
    """Either `X` and `y`, or `records` and `label`."""

    model_config = _examples(
        TWO_POINTS,
        {"records": [{"age": 20, "churn": "no"}, {"age": 60, "churn": "yes"}], "label": "churn"},
    )

    X: Grid = Field(default=None, description="Rows of cells")
    y: Cells = Field(default=None, description="A label for each row of `X`")
    features: list[str] | None = Field(default=None, description="Names for the columns of `X`")
    records: Records = Field(default=None, description="Rows as objects")
    label: str | None = Field(default=None, description="The key of `records` to predict")
    types: dict[str, ColumnType] = Field(
        default={}, description="By column; any other column's type is worked out from its cells"
    )
    name: Name | None = None


class Generate(StrictFields):
    model_config = _examples({"kind": "fixed_covariance"}, {"kind": "moons", "rows": 300})

    kind: GeneratorKind
    rows: int | None = Field(default=None, ge=2)
    seed: int | None = Field(default=None, ge=0, lt=2**32)
    noise: float | None = Field(default=None, ge=0, le=1e6)
    name: Name | None = None


DatasetOrId = Annotated[Any, described_as(str | InlineDataset)]


class Training(StrictFields):
    kind: ClassVar[str]  # of the job

    dataset: DatasetOrId = Field(description="An id, or the rows themselves")
    validation_dataset: DatasetOrId = Field(
        default=None, description="In place of `validation_fraction`"
    )
    name: ModelName | None = Field(
        default=None, description="`/models/{name}` means the newest model of that name"
    )
    time_limit: float | None = Field(default=None, gt=0, description="Seconds")

    @model_validator(mode="after")
    def _one_kind_of_validation(self) -> Self:
        fraction = getattr(self, "validation_fraction", None)
        if self.validation_dataset is not None and fraction is not None:
            raise InvalidInput.at(
                "/validation_dataset", "Give validation_dataset or validation_fraction, not both."
            )
        return self


class SvmFit(SvmParams, Training):
    kind = "svm"
    model_config = _examples({"dataset": TWO_POINTS, "C": 1000})


class SvmTune(TuneParams, Training):
    kind = "tune"
    model_config = _examples({"dataset": _FOUR_POINTS, "C": [0.1, 1, 10], "folds": 2})


class PerceptronTrain(PerceptronParams, Training):
    kind = "perceptron"
    model_config = _examples({"dataset": _FOUR_POINTS, "epochs": 50})

    dataset: DatasetOrId = Field(
        default=None, description="An id, or the rows themselves; not needed with `resume`"
    )
    resume: str | None = Field(
        default=None, description="A perceptron to go on from, with its data, settings and history"
    )


class Predict(StrictFields):
    """One of `X`, `records` and `dataset`."""

    model_config = _examples({"X": [[1, 2], [5, 7]]}, {"records": [{"x0": 1, "x1": 2}]})

    X: Grid = Field(default=None, description="Rows, in the order of the model's `features`")
    features: list[str] | None = Field(
        default=None, description="Names for the columns of `X`, which are then matched by name"
    )
    records: Records = Field(default=None, description="Matched by name; extra keys are ignored")
    dataset: str | None = Field(default=None, description="A dataset's id")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.X is None) + (self.records is None) + (self.dataset is None) != 2:
            raise InvalidInput("Give exactly one of X, records and dataset.")
        if self.features is not None and self.X is None:
            raise InvalidInput.at(
                "/features", "`features` names the columns of X, and there is none."
            )
        return self


class Evaluate(StrictFields):
    model_config = _examples({"dataset": TWO_POINTS})

    dataset: DatasetOrId = Field(description="An id, or the rows themselves")


class ModelExport(BaseModel):
    """A whole model. Treat `model` as opaque: its layout belongs to `version`."""

    format: str
    version: int
    name: ModelName | None = None
    contains: list[Literal["support_vectors", "sample_rows"]] = Field(
        default=[], description="The training rows that it holds"
    )
    model: dict[str, Any]
