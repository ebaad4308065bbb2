"""How a model was made and how well it did. None of this affects a prediction."""

from typing import Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, JsonValue


class _Part(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        json_schema_serialization_defaults_required=True,
    )


class Accuracy(_Part):
    rows: int
    accuracy: float
    balanced_accuracy: float = Field(description="The mean recall of the classes that have rows")
    confusion_matrix: list[list[int | float]] = Field(
        description="[true][predicted], as in `classes`: rows, or the sum of their weights"
    )


class ThresholdCounts(_Part):
    """A ROC curve, as the rows that score above each of up to 101 falling thresholds."""

    thresholds: list[float]
    true_positives: list[float] = Field(description="Rows, or the sum of their weights")
    false_positives: list[float]


class HeldOutAccuracy(Accuracy):
    """Of two classes, the figures are the positive one's; of more, the mean over the classes."""

    auc: float | None = None
    average_precision: float | None = None
    f1: float | None = None
    baseline: float | None = Field(
        default=None, description="The accuracy of always answering the largest class"
    )
    roc: ThresholdCounts | None = Field(default=None, description="Null with over two classes")


class Residuals(_Part):
    """How far a regression's values are from the labels."""

    rows: int
    mae: float = Field(description="The mean absolute error")
    rmse: float = Field(description="The root of the mean squared error")
    r2: float | None = Field(description="The share of variance explained; null if there is none")


class Outliers(_Part):
    rows: int
    outlier_share: float


Figures: TypeAlias = Accuracy | Residuals | Outliers
HeldOutFigures: TypeAlias = HeldOutAccuracy | Residuals | Outliers


class Metrics(_Part):
    train: Figures | None = None
    validation: HeldOutFigures | None = None
    cross_validation: HeldOutFigures | None = Field(
        default=None, description="Of all the out-of-fold scores together"
    )

    @property
    def rows(self) -> int:
        return sum(each.rows for each in (self.train, self.validation) if each)


class Solver(_Part):
    name: str = ""
    converged: bool | None = Field(
        default=None, description="Whether the duality gap is met; null for a perceptron"
    )
    objective: float | None = Field(
        default=None,
        description="Of the scaled problem, summed over the pairs; a perceptron's training error",
    )
    duality_gap: float | None = Field(default=None, description="Relative; the worst pair's")
    iterations: int = 0
    seconds: float = 0


class Candidate(_Part):
    kernel: str
    class_weight: JsonValue
    C: float
    gamma: float | Literal["scale"] | None
    score: float = Field(description="Of all the out-of-fold scores together; this decides")
    scores: list[float | None] = Field(description="One a fold; null where it is undefined")
    mean: float | None
    auc: float | None = Field(description="Of two classes, on all the out-of-fold scores together")
    margin: float | None = Field(description="The mean over the folds; null with a kernel")
    n_support: float | None = Field(description="The mean over the folds")


class Tuning(_Part):
    metric: str
    folds: int
    best: Candidate
    candidates: list[Candidate]


class Fix(_Part):
    """Send the same request to `route`, with `fields` merged in."""

    route: str
    fields: dict[str, JsonValue]


class Diagnostic(_Part):
    """Something about a model that its user should know."""

    code: str = Field(description="Such as `identifier`, `label_copy`, `side_note` or `refitted`")
    detail: str = Field(description="The same sentence is in `warnings`")
    columns: list[str] = Field(default_factory=list)
    fix: Fix | None = None


class Record(_Part):
    dataset_id: str | None = None
    params: dict[str, JsonValue] = Field(
        default_factory=dict, description="Every setting, with defaults and gamma resolved"
    )
    metrics: Metrics = Metrics()
    solver: Solver = Solver()
    tuning: Tuning | None = None
    diagnostics: list[Diagnostic] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)

    def noting(self, *found: Diagnostic) -> Self:
        warnings = [*(each.detail for each in found), *self.warnings]
        return self.model_copy(
            update={"diagnostics": [*self.diagnostics, *found], "warnings": warnings}
        )
