"""The geometry answers."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, Field, SkipValidation
from typing_extensions import TypedDict

from marginline.data import Label
from marginline.schemas.answer import Vector, Vectors, described_as
from marginline.schemas.model import ModelSeparator
from marginline.schemas.view import PlaneKind

Point: TypeAlias = Annotated[list[float], Field(min_length=2, max_length=2)]
Polylines: TypeAlias = Annotated[Any, described_as(list[list[Point]])]
RowNumber: TypeAlias = Annotated[int, Field(description="Counted from 0 in the dataset.")]
OwnLabel: TypeAlias = Annotated[
    Label | None, Field(description="Its class, or a regression's value. Null for novelty.")
]

Role = Literal["on_margin", "inside", "misclassified", "outside"]


class ViewAxis(TypedDict):
    name: Annotated[str | None, Field(description="Null if the view has only its other axis.")]
    min: float
    max: float


class ViewDescription(BaseModel):
    """The view's (x, y) is the point `origin + x * axes[0] + y * axes[1]` over the terms."""

    plane: PlaneKind
    x: ViewAxis
    y: ViewAxis
    origin: Vector | None = Field(description="Null in the score plane, and where `terms` are.")
    axes: Vectors | None = Field(
        description="Two unit vectors; zero for an axis that is the label or has no name. "
        "Null with `origin`."
    )
    fixed: SkipValidation[dict[str, float | str | None]] = Field(
        description="Where a slice holds each other feature. Null is the category of missing "
        "cells, and `(mean)` the training mean of a text, a date or a vector."
    )
    exact: bool = Field(description="Whether every row lies on its true side of the lines.")


class Line(TypedDict):
    """The boundary is y = slope * x + intercept, and the margins lie `delta` above and below."""

    slope: float
    intercept: float
    delta: Annotated[float | None, Field(description="Null if there are no margin lines.")]


class SupportVector(TypedDict):
    row: RowNumber
    point: Point
    label: OwnLabel
    alpha: Annotated[
        float | None,
        Field(description="Its multiplier in the scaled problem. Null for imported weights."),
    ]
    role: Role


class Lines(TypedDict):
    line: Annotated[
        Line | None, Field(description="Null if the boundary is vertical, curved or absent.")
    ]
    boundary: Annotated[Polylines, Field(description="Where the score is 0; a regression's fit.")]
    margin_negative: Annotated[
        Polylines,
        Field(description="Where an SVM scores -1; the lower edge of a regression's tube."),
    ]
    margin_positive: Annotated[
        Polylines,
        Field(description="Where an SVM scores +1; the upper edge of a regression's tube."),
    ]
    decision: Annotated[
        Polylines,
        Field(description="Where the score equals the threshold: the boundary, if that is 0."),
    ]


class SeparatorLines(ModelSeparator, Lines):
    """Each line is a list of polylines clipped to the window: none if it is out of sight."""

    width: Annotated[float | None, Field(description="Twice the margin.")]
    support_vectors: Annotated[
        list[SupportVector], Field(description="At most 2,000, those on the margin first.")
    ]


class Geometry(BaseModel):
    model_id: str | None = Field(description="Null for a preview.")
    view: ViewDescription
    warnings: list[str]


class Margins(Geometry):
    """Boundaries, margins and support vectors, ready to draw."""

    separators: SkipValidation[list[SeparatorLines]]


class RegionEdges(TypedDict):
    """The region in which one of many classes is the answer."""

    label: Label
    outline: Annotated[Polylines, Field(description="Closed, to fill by the even-odd rule.")]
    boundary: Annotated[Polylines, Field(description="The outline, less the window's own sides.")]
    margin: Annotated[
        Polylines, Field(description="Where an SVM's class leads its nearest rival by 1.")
    ]


class Surface(Geometry):
    """The whole model on a grid, indexed `[y][x]`."""

    xs: Vector
    ys: Vector
    values: Vectors = Field(
        description="The score, or a perceptron's sigmoid output; the top one for many classes. "
        "A regression's score is its prediction."
    )
    regions: Annotated[Any, described_as(list[list[int]] | None)] = Field(
        description="The predicted class, as an index into `classes`. Null for a regression. "
        "-1 is any other class, in the score plane of one class against the rest."
    )
    edges: SkipValidation[list[RegionEdges] | None] = Field(
        description="Of each class that wins in the window. Null if one separator is in view."
    )
    classes: list[Label]


class SampleRow(TypedDict):
    row: RowNumber
    point: Point
    label: OwnLabel
    prediction: Label
    score: Annotated[
        float | list[float],
        Field(description="As `predict` scores the row: one for two classes, else one a class."),
    ]
    split: Literal["train", "validation"]


class Points(Geometry):
    """A bounded, stratified sample of the model's rows, in the view's coordinates."""

    items: SkipValidation[list[SampleRow]]
    total: int = Field(description="How many rows the model was trained and validated on.")
    classes: list[Label]
