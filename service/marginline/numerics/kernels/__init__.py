"""Kernels, and weighted sums of them: what a kernel SVM is trained on and scores with."""

from marginline.numerics.kernels.expansion import Expansion
from marginline.numerics.kernels.gamma import gamma_for
from marginline.numerics.kernels.kernel import Kernel

__all__ = ["Expansion", "Kernel", "gamma_for"]
