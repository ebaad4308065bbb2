"""The dual problem on some of the rows, with the others held still."""

from dataclasses import dataclass

import numpy as np

from marginline.numerics.arrays import Flags, Floats, Ints
from marginline.numerics.compiled import compiled
from marginline.solvers.certificate import KERNEL_TOLERANCE, SUM_ROUNDING, middle
from marginline.solvers.kernel.uses import RowUses

_NEGLIGIBLE = 1e-8  # a change in β that no residual need follow


@dataclass(frozen=True, eq=False)
class Dual:
    """`beta` and `residuals` change in place."""

    uses: RowUses
    lower: Floats
    upper: Floats
    beta: Floats
    residuals: Floats

    def __len__(self) -> int:
        return len(self.beta)

    def part(self, rows: Ints) -> "Dual":
        arrays = (self.lower, self.upper, self.beta, self.residuals)
        return Dual(self.uses[rows], *(array[rows] for array in arrays))

    def absorb(self, rows: Ints, part: "Dual") -> None:
        """Take over the progress made on `self.part(rows)`, and tell the other rows of it."""
        change = part.beta - self.beta[rows]
        self.residuals[:] -= part.uses.sums(change, self.uses)
        self.beta[rows] = part.beta

    def merge(self, rows: Ints, part: "Dual") -> None:
        """As `absorb`, for a part whose own residuals are right and need not be found again."""
        others = np.delete(np.arange(len(self)), rows)
        self.residuals[others] -= part.uses.sums(part.beta - self.beta[rows], self.uses[others])
        self.beta[rows], self.residuals[rows] = part.beta, part.residuals

    def free(self) -> Flags:
        return (self.lower < self.beta) & (self.beta < self.upper)

    def pulls(self) -> tuple[Floats, Floats]:
        """The residuals of the rows that can rise (else −inf), and that can fall (else inf)."""
        return (
            np.where(self.beta < self.upper, self.residuals, -np.inf),
            np.where(self.beta > self.lower, self.residuals, np.inf),
        )

    def bias(self) -> float:
        return bias_of(self.lower, self.upper, self.beta, self.residuals)

    def gap(self) -> float:
        """These rows' share of the absolute duality gap."""
        pull = self.residuals - self.bias()
        return float(pull @ (np.where(pull > 0, self.upper, self.lower) - self.beta))

    def check_rounding(self) -> None:
        """Refuse multipliers so large that their sums cancel down to rounding error."""
        vectors, coefficients = self.uses.support(self.beta)
        sizes = vectors.sizes()
        terms = coefficients * sizes * sizes.max(initial=0)
        if not np.finfo(float).eps * np.linalg.norm(terms) < KERNEL_TOLERANCE / 4:
            raise vectors.kernel.beyond_precision()


@compiled
def put_on_bounds(lower: Floats, upper: Floats, beta: Floats) -> None:
    """If that is where they all are, but for rounding.

    Where two classes' costs have equal sums, some row is left a hair off its bound. Taken for
    free, it would pull the bias to the end of its interval, where one class gets every row.
    """
    room = total = 0.0
    for k, value in enumerate(beta):
        room, total = room + min(upper[k] - value, value - lower[k]), total + abs(value)
    if room <= min(SUM_ROUNDING * total, _NEGLIGIBLE):
        for k, value in enumerate(beta):
            beta[k] = upper[k] if upper[k] - value < value - lower[k] else lower[k]


@compiled
def bias_of(lower: Floats, upper: Floats, beta: Floats, residuals: Floats) -> float:
    """LIBSVM's: the mean that the free rows ask for, or else the middle of what all allow."""
    total, free, least, greatest = 0.0, 0, -np.inf, np.inf
    for k, residual in enumerate(residuals):
        can_rise, can_fall = beta[k] < upper[k], beta[k] > lower[k]
        total += residual if can_rise and can_fall else 0.0
        free += can_rise and can_fall
        least = max(least, residual if can_rise else -np.inf)
        greatest = min(greatest, residual if can_fall else np.inf)
    return total / free if free else middle(least, greatest)
