"""The shapes of the geometry answers, for the OpenAPI description."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from marginline.data import Label

Point = Annotated[list[float], Field(min_length=2, max_length=2)]
Polylines = list[list[Point]]


class ViewAxis(BaseModel):
    name: str | None = Field(description="Null if the view has only its other axis.")
    min: float
    max: float


class View(BaseModel):
    """The view's (x, y) is the point `origin + x * axes[0] + y * axes[1]` over the terms."""

    plane: Literal["features", "normal"]
    x: ViewAxis
    y: ViewAxis
    origin: list[float]
    axes: list[list[float]] = Field(description="Two unit vectors; zero for an axis with no name.")
    fixed: dict[str, float | str | None] = Field(
        description="Where a slice holds each other feature. Null is the category of missing cells."
    )
    exact: bool = Field(description="Whether every row lies on its true side of the lines.")


class Line(BaseModel):
    """The boundary is y = slope * x + intercept, and the margins lie `delta` above and below."""

    slope: float
    intercept: float
    delta: float | None = Field(description="Null if there are no margin lines.")


class SupportVector(BaseModel):
    row: int = Field(description="Counted from 0 in the dataset.")
    point: Point
    label: Label
    alpha: float = Field(description="Its multiplier in the scaled problem.")
    role: Literal["on_margin", "inside", "misclassified"]


class SeparatorLines(BaseModel):
    """Each line is a list of polylines clipped to the window: none if it is out of sight."""

    negative: Label | None = Field(description="Null means all the other classes.")
    positive: Label
    weights: list[float] | None = Field(description="Over all terms; null with a kernel.")
    bias: float | None
    margin: float | None = Field(description="The distance from the boundary to a margin line.")
    width: float | None = Field(description="Twice the margin.")
    line: Line | None = Field(description="Null if the boundary is vertical, curved or absent.")
    boundary: Polylines = Field(description="Where the score is 0.")
    margin_negative: Polylines = Field(description="For an SVM, where the score is -1.")
    margin_positive: Polylines = Field(description="For an SVM, where the score is +1.")
    n_support: int = Field(description="0 for a perceptron.")
    support_vectors: list[SupportVector] = Field(
        description="At most 2,000, those on the margin first."
    )


class Geometry(BaseModel):
    model_id: str | None = Field(description="Null for a preview.")
    view: View
    warnings: list[str]


class Margins(Geometry):
    """Boundaries, margins and support vectors, ready to draw."""

    separators: list[SeparatorLines]


class Surface(Geometry):
    """The whole model on a grid, indexed `[y][x]`."""

    xs: list[float]
    ys: list[float]
    values: list[list[float]] = Field(
        description="The score, or a perceptron's sigmoid output; the top one for many classes."
    )
    regions: list[list[int]] = Field(description="The predicted class, as an index into `classes`.")
    classes: list[Label]


class SampleRow(BaseModel):
    row: int = Field(description="Counted from 0 in the dataset.")
    point: Point
    label: Label
    prediction: Label
    score: float | list[float] = Field(
        description="As `predict` scores the row: one value for two classes, else one a class."
    )
    split: Literal["train", "validation"]


class Points(Geometry):
    """A bounded, stratified sample of the model's rows, in the view's coordinates."""

    items: list[SampleRow]
    classes: list[Label]
