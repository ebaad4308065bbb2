"""How a model did on rows whose labels are known."""

from typing import TypeAlias

from pydantic import BaseModel, Field

from marginline.data import Label
from marginline.schemas.answer import Vector
from marginline.schemas.record import Accuracy, Outliers, Residuals


class Roc(BaseModel):
    fpr: Vector
    tpr: Vector
    thresholds: Vector = Field(description="At each point, rows that score this or more are taken")


class PrecisionRecall(BaseModel):
    precision: Vector
    recall: Vector
    thresholds: Vector = Field(description="At each point, rows that score this or more are taken")


class Ranking(BaseModel):
    auc: float | None = Field(description="Of a class against the rest; of many, the mean")
    average_precision: float | None
    roc: Roc | None = Field(description="Null with more than two classes, but for each class")
    precision_recall: PrecisionRecall | None


class ClassEvaluation(Ranking):
    label: Label
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None


class Evaluation(Accuracy, Ranking):
    model_id: str
    classes: list[Label]
    by_class: list[ClassEvaluation]
    warnings: list[str]


class RegressionEvaluation(Residuals):
    model_id: str
    warnings: list[str]


class NoveltyEvaluation(Outliers):
    """With no `?outlier=`, there is no label to be right or wrong about."""

    model_id: str
    warnings: list[str]


class LabelledNoveltyEvaluation(Evaluation):
    outlier_share: float


AnyEvaluation: TypeAlias = (
    Evaluation | RegressionEvaluation | NoveltyEvaluation | LabelledNoveltyEvaluation
)
