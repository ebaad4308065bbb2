"""The settings of a fit: their ranges, defaults and meanings, declared once."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from marginline.errors import InvalidInput

Positive = Annotated[float, Field(gt=0)]
Gamma = Positive | Literal["scale"]
Share = Annotated[float, Field(gt=0, le=1)]
KernelName = Literal["linear", "rbf", "poly"]
TaskName = Literal["classify", "regress", "novelty"]
ClassMetric = Literal["balanced_accuracy", "accuracy", "roc_auc", "average_precision", "f1"]
ValueMetric = Literal["rmse", "mae", "r2"]
Scale = Literal["none", "auto", "standard", "minmax"]

DEFAULT_FOLDS = 5


class StrictFields(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)


class ErrorCosts(StrictFields):
    false_negative: Annotated[float, Field(gt=0, le=1e15)]
    false_positive: Annotated[float, Field(gt=0, le=1e15)]


class ThresholdRule(StrictFields):
    """Exactly one of these. All but `score` are chosen on out-of-fold scores."""

    score: Annotated[float, Field(ge=-1e15, le=1e15)] | None = None
    metric: Literal["f1", "accuracy", "balanced_accuracy"] | None = None
    recall: Share | None = Field(default=None, description="The least, of the positive class")
    precision: Share | None = Field(default=None, description="The least, of the positive class")
    costs: ErrorCosts | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if sum(value is not None for value in vars(self).values()) != 1:
            raise ValueError(f"Give exactly one of {', '.join(type(self).model_fields)}")
        return self

    @model_serializer(mode="wrap")
    def _only_that_rule(self, serialise: SerializerFunctionWrapHandler) -> Any:
        return {name: value for name, value in serialise(self).items() if value is not None}


class Params(StrictFields):
    route: ClassVar[str]  # where a request with these settings goes

    label: str | None = Field(
        default=None, description="The column to predict; by default the dataset's label"
    )
    features: list[str] | None = Field(
        default=None, min_length=1, description="By default every other usable column"
    )
    include: list[str] | None = Field(
        default=None, description="Columns to use though they would be left out, such as an id"
    )
    exclude: list[str] | None = Field(default=None, description="Columns to leave out")
    scale: Scale | None = Field(
        default=None,
        description="Fitted on training rows only. By default `none` for a linear fit, else "
        "`auto`, which standardises numbers and leaves categories as they are. "
        "Weights and coordinates are in your own units either way",
    )
    missing: Literal["impute", "drop", "error"] = Field(
        default="impute", description="`impute` uses the training median, or a category of its own"
    )
    validation_fraction: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="Share of each class to hold out; by default 0 for an SVM, 0.33 otherwise",
    )
    class_weight: Literal["balanced", "none"] | dict[str, Positive] | None = Field(
        default=None, description="`balanced`, or a weight for each class (1 if not given)"
    )
    folds: int | None = Field(default=None, ge=2, le=100, description="Also cross-validate")
    group: str | None = Field(
        default=None, description="A column: rows with one value stay on one side of every split"
    )
    time: str | None = Field(
        default=None, description="A column: every split trains on the past and scores the future"
    )
    weight: str | None = Field(default=None, description="A column of row weights, 0 or more")
    threshold: ThresholdRule | None = Field(
        default=None, description="For two classes: the score above which the answer is positive"
    )
    seed: int = Field(default=0, ge=0, lt=2**53, description="One request gives one model")

    @model_validator(mode="after")
    def _one_way_to_split(self) -> Self:
        if self.group is not None and self.time is not None:
            raise InvalidInput.at("/time", "Give group or time, not both.")
        return self

    def stated(self) -> set[str]:
        """The settings that were given."""
        return {name for name in self.model_fields_set if getattr(self, name) is not None}

    @property
    def stated_task(self) -> TaskName | None:
        """None leaves it to the label."""
        return "classify"

    @property
    def scaling(self) -> Scale:
        return self.scale or "auto"

    @property
    def fold_count(self) -> int | None:
        is_chosen = self.threshold is not None and self.threshold.score is None
        return self.folds or (DEFAULT_FOLDS if is_chosen else None)

    @property
    def held_out(self) -> float:
        return self.validation_fraction or 0.0

    @property
    def family(self) -> str:
        """Fits of one family can share their work."""
        return self.model_dump_json()


_DEFAULT_TASK = (
    "By default `regress` if the label is numbers with fractions and over 20 values, "
    "and otherwise `classify`"
)


class KernelParams(Params):
    task: Any
    kernel: Any
    epsilon: float | None = Field(
        default=None,
        ge=0,
        description="`regress` only: errors up to this cost nothing. In the label's units; "
        "by default a tenth of its standard deviation",
    )
    degree: int | None = Field(default=None, ge=1, le=100, description="`poly` only; default 3")
    coef0: float | None = Field(default=None, description="`poly` only; default 0")
    solver: Literal["auto", "libsvm"] = Field(
        default="auto", description="`libsvm` runs scikit-learn's SVC, for comparison"
    )

    @property
    def stated_task(self) -> TaskName | None:
        task: TaskName | None = self.task
        return task

    @property
    def kernels(self) -> list[KernelName]:
        return listed(self.kernel)

    @model_validator(mode="after")
    def _refuse_unused(self) -> Self:
        for name, kernels in {"gamma": "rbf or poly", "degree": "poly", "coef0": "poly"}.items():
            if getattr(self, name, None) is not None and not any(
                each in kernels for each in self.kernels
            ):
                raise InvalidInput.at(
                    f"/{name}",
                    f"The {' or '.join(self.kernels)} kernel does not use {name}. "
                    f"Leave it out, or set kernel to {kernels}.",
                )
        return self


class SvmParams(KernelParams):
    route = "/svm/fit"

    task: TaskName | None = Field(default=None, description=_DEFAULT_TASK)
    kernel: KernelName = Field(default="linear", description="By default `rbf` for `novelty`")
    nu: Share | None = Field(
        default=None, description="`novelty` only: about the share of outliers; default 0.05"
    )
    C: Positive | Literal["hard"] = Field(
        default=1.0, description="The cost of a margin violation, or `hard` to allow none"
    )
    gamma: Gamma | None = Field(
        default=None,
        description="`rbf` and `poly`; default `scale`, or for `novelty` less if that leaves holes",
    )

    @property
    def scaling(self) -> Scale:
        return self.scale or ("none" if self.kernel == "linear" else "auto")

    @property
    def family(self) -> str:
        return self.model_dump_json(exclude=None if self.C == "hard" else {"C"})

    @model_validator(mode="before")
    @classmethod
    def _curve_a_frontier(cls, given: Any) -> Any:
        is_novelty = isinstance(given, dict) and given.get("task") == "novelty"
        return {"kernel": "rbf"} | given if is_novelty else given

    @model_validator(mode="after")
    def _refuse_impossible_hard_margin(self) -> Self:
        if self.C == "hard" and (self.kernel, self.solver) != ("linear", "auto"):
            raise InvalidInput.at(
                "/C", "A hard margin needs the linear kernel and the auto solver. Give C a number."
            )
        if self.C == "hard" and self.class_weight and self.class_weight != "none":
            raise InvalidInput.at(
                "/class_weight", "A hard margin has no costs to weigh. Give C a number."
            )
        return self


class TuneParams(KernelParams):
    route = "/svm/tune"

    task: Literal["classify", "regress"] | None = Field(default=None, description=_DEFAULT_TASK)
    kernel: Annotated[list[KernelName], Field(min_length=1)] | KernelName = "linear"
    C: Annotated[list[Positive], Field(min_length=1)] | Positive | None = Field(
        default=None, description="Values to try; by default powers of ten"
    )
    gamma: Annotated[list[Gamma], Field(min_length=1)] | Gamma | None = Field(
        default=None, description="Values to try; by default multiples of `scale`"
    )
    folds: int = Field(default=DEFAULT_FOLDS, ge=2, le=100)
    metric: ClassMetric | ValueMetric | None = Field(
        default=None,
        description="Measured on all the out-of-fold scores together. "
        "By default `balanced_accuracy`, or for a regression `rmse`",
    )

    def candidate(self, **choices: Any) -> SvmParams:
        shared = self.model_dump(include=set(KernelParams.model_fields)) | {"scale": self.scaling}
        unused = {} if choices["kernel"] == "poly" else {"degree": None, "coef0": None}
        return SvmParams.model_validate(shared | unused | choices)


class PerceptronParams(Params):
    route = "/perceptron/train"

    activation: Literal["sigmoid", "step"] = Field(
        default="sigmoid",
        description="`step` is Rosenblatt's rule, which stops at the first epoch with no mistake",
    )
    learning_rate: Positive | None = Field(
        default=None, description="By default 0.2, or 2 for a sigmoid that learns from text"
    )
    epochs: int = Field(default=50, ge=1, description="With `resume`, how many more")
    minibatch_size: int = Field(default=10, ge=1, lt=2**53)
    weight_decay: float = Field(
        default=0.0, ge=0, description="Taken from every weight after each minibatch"
    )
    shuffle: bool = True
    initial_weights: list[float] | list[list[float]] | None = Field(
        default=None,
        description="One a term in your own units, then the bias; or such a list for each class. "
        "By default drawn from `seed`",
    )

    @model_validator(mode="after")
    def _refuse_divergence(self) -> Self:
        if self.weight_decay >= 2:
            raise InvalidInput.at(
                "/weight_decay",
                "Training diverges: from 2 up, each step takes more than twice the weights away. "
                "Usual values are below 0.01.",
            )
        return self

    @property
    def held_out(self) -> float:
        return 0.33 if self.validation_fraction is None else self.validation_fraction


def listed(values: Any) -> list[Any]:
    """A field that may be one value or a list, as distinct values."""
    if values is None:
        return []
    return list(dict.fromkeys(values)) if isinstance(values, list) else [values]
