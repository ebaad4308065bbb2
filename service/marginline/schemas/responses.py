"""What the routes answer. One that leaves fields out is a `TypedDict`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, Field, SkipValidation
from typing_extensions import TypedDict

from marginline.data import ColumnType, Label
from marginline.schemas.answer import Vector, described_as
from marginline.schemas.explanation import Explanation
from marginline.schemas.geometry import Margins, SampleRow, Surface
from marginline.schemas.model import ModelThreshold, StoredModel
from marginline.schemas.params import TaskName
from marginline.schemas.record import Diagnostic, Metrics, Solver


class FieldError(BaseModel):
    pointer: str = Field(description="A JSON pointer into the body, or `?name` for the query")
    detail: str


class Problem(BaseModel):
    """An RFC 9457 problem."""

    title: str
    status: int
    detail: str = Field(description="The cause, and the way out")
    errors: list[FieldError] = Field(default_factory=list)
    error: str | None = Field(default=None, description="Under `/v2`, the same as `detail`")


class ColumnSummary(BaseModel):
    """A column, with a summary that depends on its type."""

    model_config = ConfigDict(extra="allow")

    name: str
    type: ColumnType
    missing: int


class Dataset(BaseModel):
    id: str
    name: str | None
    rows: int
    label: str | None
    classes: list[Label] = Field(description="Empty with no label, or with more than a fit takes")
    columns: list[ColumnSummary]
    encoding: str | None = Field(description="How the text of a file was decoded")
    created_at: datetime
    warnings: list[str]


class DefaultFeatures(BaseModel):
    """What a fit would make of a dataset's columns. An empty one is in neither list."""

    task: TaskName
    features: list[str]
    left_out: dict[str, str] = Field(description="By column: what it was taken to be")


class Page(BaseModel):
    next: str | None = Field(description="The cursor of the next page; null on the last")


class DatasetPage(Page):
    items: list[Dataset]


class RowPage(Page):
    items: SkipValidation[list[dict[str, Any]]]


class ModelPage(Page):
    items: list[StoredModel]


class Job(BaseModel):
    id: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    ahead: int | None = Field(description="Of a queued job: how many wait in line before it")
    progress: float = Field(ge=0, le=1)
    model_id: str | None
    error: Problem | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobPage(Page):
    items: list[Job]


Scores = Annotated[Any, described_as(list[float] | list[list[float]])]


class Prediction(TypedDict):
    model_id: str
    classes: Sequence[Label]
    values: NotRequired[
        Annotated[Vector, Field(description="Of a regression, which has no `labels` or `scores`")]
    ]
    labels: NotRequired[Annotated[Any, described_as(list[Label])]]
    scores: NotRequired[
        Annotated[
            Scores,
            Field(
                description="For two classes one a row, above the model's `threshold.score` for "
                "the later class; else one a class"
            ),
        ]
    ]
    probabilities: NotRequired[
        Annotated[
            Scores, Field(description="Of a perceptron or a calibrated SVM, shaped as `scores`")
        ]
    ]
    kept: NotRequired[
        Annotated[
            dict[str, list[Label | None]],
            Field(description="The input columns that `?keep=` named"),
        ]
    ]
    warnings: list[str]


class Preview(Margins):
    task: TaskName
    classes: list[Label]
    features: list[str]
    threshold: ModelThreshold | None = Field(description="Of a classifier of two classes")
    metrics: Metrics
    solver: Solver
    params: dict[str, Any]
    diagnostics: list[Diagnostic]
    surface: Surface | None = None
    points: SkipValidation[list[SampleRow] | None] = None
    explanation: SkipValidation[Explanation | None] = None
    total: int = Field(description="How many rows it was trained and validated on")


class Liveness(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ok", "degraded"] = Field(
        description="`degraded`: predictions, but no training"
    )
    database: bool
    workers: bool
