"""The plain arrays that a model is made of."""

from dataclasses import dataclass

from marginline.numerics.arrays import Flags, Floats, Ints, Matrix

ROLES = ("on_margin", "inside", "misclassified")
MAX_LISTED_SUPPORT = 2000


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of the data, kept so that geometry outlives the dataset."""

    numbers: Ints  # (rows,), counted from 0 in their dataset
    X: Matrix  # (rows, terms), in the user's units
    codes: Ints  # (rows,), indexes into the classes
    held_out: Flags  # (rows,), true for validation rows


@dataclass(frozen=True, eq=False)
class Separator:
    """One boundary. A perceptron's unit has no support vectors, so its arrays are empty."""

    negative: int | None  # an index into the classes; None is "the rest"
    positive: int
    n_support: int
    # Those on the margin come first. A linear model keeps only as many as are ever listed.
    members: Ints  # indexes into the model's support rows
    alpha: Floats
    roles: Ints  # indexes into ROLES


@dataclass(frozen=True, eq=False)
class Extent:
    """Where the data lie, term by term, in the user's units."""

    mean: Floats  # of the training rows; for a category's term, its share of them
    minimum: Floats  # of the training and validation rows
    maximum: Floats


@dataclass(frozen=True, eq=False)
class History:
    """A perceptron's run. Index 0 of `weights` and `margins` is before training."""

    weights: Floats  # (epochs + 1, units, terms + 1), of the scaled problem, bias last
    margins: Floats  # (epochs + 1, units), in the user's units; 0 where the rows are not separated
    train_error: Floats  # (epochs,)
    validation_error: Floats  # (epochs,), or empty with no validation rows
