"""What the routes answer. These describe; tests hold the real answers to them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from marginline.data import Label
from marginline.schemas.geometry import Margins, SampleRow, Surface
from marginline.schemas.model import StoredModel
from marginline.schemas.record import Accuracy, Diagnostic, Metrics, Solver


class FieldError(BaseModel):
    pointer: str = Field(description="A JSON pointer into the body, or `?name` for the query")
    detail: str


class Problem(BaseModel):
    """An RFC 9457 problem."""

    title: str
    status: int
    detail: str = Field(description="The cause, and the way out")
    errors: list[FieldError] = []
    error: str | None = Field(default=None, description="Under `/v2`, the same as `detail`")


class Column(BaseModel):
    """A column, with a summary that depends on its type."""

    model_config = ConfigDict(extra="allow")

    name: str
    type: Literal["number", "category", "text"]
    missing: int


class Dataset(BaseModel):
    id: str
    name: str | None
    rows: int
    label: str | None
    classes: list[Label] = Field(description="Empty with no label, or with more than a fit takes")
    columns: list[Column]
    encoding: str | None = Field(description="How the text of a file was decoded")
    created_at: datetime
    warnings: list[str]


class Page(BaseModel):
    next: str | None = Field(description="The cursor of the next page; null on the last")


class DatasetPage(Page):
    items: list[Dataset]


class RowPage(Page):
    items: list[dict[str, Any]]


class ModelPage(Page):
    items: list[StoredModel]


class Job(BaseModel):
    id: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float = Field(ge=0, le=1)
    model_id: str | None
    error: Problem | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobPage(Page):
    items: list[Job]


class Prediction(BaseModel):
    model_id: str
    classes: list[Label]
    labels: list[Label]
    scores: list[float] | list[list[float]] = Field(
        description="For two classes one a row, above 0 for the later class; else one a class"
    )
    probabilities: list[float] | list[list[float]] | None = Field(
        default=None, description="A perceptron's outputs, shaped as `scores`"
    )
    kept: dict[str, list[Label | None]] | None = Field(
        default=None, description="The input columns that `?keep=` named"
    )
    warnings: list[str]


class Roc(BaseModel):
    fpr: list[float]
    tpr: list[float]


class ClassEvaluation(BaseModel):
    label: Label
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None = Field(description="Of this class against the rest")
    roc: Roc | None


class Evaluation(Accuracy):
    model_id: str
    classes: list[Label]
    by_class: list[ClassEvaluation]
    roc: Roc | None = Field(description="For two classes; with more, see `by_class`")
    auc: float | None = Field(description="With more than two classes, the mean over them")
    warnings: list[str]


class Preview(Margins):
    classes: list[Label]
    features: list[str]
    metrics: Metrics
    solver: Solver
    params: dict[str, Any]
    diagnostics: list[Diagnostic]
    surface: Surface | None = None
    points: list[SampleRow] | None = None


class Liveness(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ok", "degraded"] = Field(
        description="`degraded`: predictions, but no training"
    )
    database: bool
    workers: bool
