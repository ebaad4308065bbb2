"""The choice of kernel."""

import math
from dataclasses import dataclass
from typing import Literal

from marginline.errors import InvalidInput


@dataclass(frozen=True)
class Kernel:
    """`rbf` is exp(-gamma |x - v|²), and `poly` is (gamma x·v + coef0) ** degree."""

    name: Literal["rbf", "poly"]
    gamma: float
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if self.name not in ("rbf", "poly"):
            raise ValueError("the kernel must be 'rbf' or 'poly'")
        if not 0 < self.gamma < math.inf:
            raise ValueError("gamma must be a finite number above 0")
        if not 1 <= self.degree < 2**31:
            raise ValueError("degree must be a positive 32-bit integer")
        if not math.isfinite(self.coef0):
            raise ValueError("coef0 must be finite")

    @property
    def is_convex(self) -> bool:
        """Whether an SVM's problem is sure to be convex. At degree 1, coef0 only moves the bias."""
        return self.name == "rbf" or self.degree == 1 or self.coef0 >= 0

    def beyond_precision(self) -> InvalidInput:
        return InvalidInput(
            f"The {self.name} kernel's sums are beyond double precision on these rows. "
            'Check their units, and fit with scale: "standard" or with a lower '
            f"{'gamma, degree or C' if self.name == 'poly' else 'C'}."
        )
