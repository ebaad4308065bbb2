"""A scorer cut down to a plane, so that scoring there costs the same however many terms it has.

A linear scorer keeps two weights. A kernel sees a support vector only through its distance from a
point, or its product with it, and the held terms add a constant to either: so they fold into a
third coordinate. Either way the result is a small scorer, which scores as any other does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from marginline.errors import InvalidInput
from marginline.geometry.plane import Plane
from marginline.model import KernelScorer, LinearScorer, Model, Scorer
from marginline.numerics.arrays import Floats, Matrix, is_sparse
from marginline.numerics.kernels.grid import rbf_on_grid
from marginline.numerics.parallel import slices

_CELLS_IN_A_PIECE, _CELLS_IN_A_BAND = 1 << 18, 1 << 21
# More separators have too few vectors each to gain from a product of their own.
_MOST_FACTORED_SEPARATORS = 45
_ROUNDING = 1e-14
# Leaves room to add and subtract scores.
LARGEST_SCORE = 1e300
_OVERFLOW = (
    "The model's scores overflow in this view. "
    "Choose a window, and values for `at`, nearer to the data."
)


@dataclass(frozen=True, eq=False)
class Section:
    """`scorer` scores the plane's point p as the row `(p - center) / scale`, then `extra`."""

    scorer: Scorer
    center: Sequence[float] = (0.0, 0.0)
    scale: Sequence[float] = (1.0, 1.0)
    extra: float | None = None

    def scores(self, points: Floats, reduce: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """(points, separators), or what `reduce` makes of that, a bounded piece at a time."""
        pieces = slices(len(points), _CELLS_IN_A_PIECE // len(self.scorer.biases) + 1)
        return np.concatenate([reduce(self._scores(points[piece])) for piece in pieces])

    def on_grid(
        self, xs: Floats, ys: Floats, reduce: Callable[[Floats], Floats] = np.asarray
    ) -> Floats:
        """The `scores` of the `grid_points`."""
        scorer, count = self.scorer, len(self.scorer.biases)
        is_rbf = isinstance(scorer, KernelScorer) and scorer.kernel.name == "rbf"
        if not is_rbf or count > _MOST_FACTORED_SEPARATORS:
            return self.scores(grid_points(xs, ys), reduce)
        bands = slices(len(ys), _CELLS_IN_A_BAND // (len(xs) * count) + 1)
        return np.concatenate([reduce(self._rbf_on_grid(xs, ys[band])) for band in bands])

    def only(self, separators: Sequence[int]) -> "Section":
        return replace(self, scorer=self.scorer.only(separators))

    @np.errstate(over="ignore", invalid="ignore")
    def _scores(self, points: Floats) -> Floats:
        if self.extra is not None:
            rows = np.full((len(points), 3), self.extra)
            rows[:, :2] = (points - self.center) / self.scale
            points = _bounded(rows)
        try:
            scores = self.scorer.scores(points)
        except InvalidInput as error:  # a kernel's own advice is about rows, not windows
            raise InvalidInput(_OVERFLOW) from error
        return _bounded(scores)

    @np.errstate(over="ignore", invalid="ignore")
    def _rbf_on_grid(self, xs: Floats, ys: Floats) -> Floats:
        scorer = self.scorer
        assert isinstance(scorer, KernelScorer)
        axes = zip((xs, ys), self.center, self.scale, strict=True)
        xs, ys = (_bounded((ticks - center) / scale) for ticks, center, scale in axes)
        sums = [
            rbf_on_grid(scorer.kernel.gamma, scorer.vectors[own.indices], own.data, xs, ys).ravel()
            for own in (scorer.coefficients[[at]] for at in range(len(scorer.biases)))
        ]
        return _bounded(np.column_stack(sums) + scorer.biases)


@np.errstate(over="ignore", invalid="ignore")
def cut(model: Model, plane: Plane) -> Section:
    if plane.scorer is not None:
        # The score is x. Only the plane's own separator is read, whichever it is.
        count = len(model.scorer.biases)
        return Section(LinearScorer(np.tile([1.0, 0.0], (count, 1)), np.zeros(count), None))
    if isinstance(model.scorer, LinearScorer):
        return _cut_linear(model.scorer, plane, model.extent.mean)
    return _cut_kernel(model.scorer, plane)


def grid_points(xs: Floats, ys: Floats) -> Floats:
    """(len(ys) * len(xs), 2), with x running fastest."""
    points = np.empty((len(ys), len(xs), 2))
    points[..., 0], points[..., 1] = xs, ys[:, None]
    return points.reshape(-1, 2)


def _cut_linear(scorer: LinearScorer, plane: Plane, mean: Floats) -> Section:
    weights, biases = scorer.weights @ plane.axes.T, scorer.scores(plane.origin[None])[0]
    if plane.kind == "normal":
        # The plane's own boundary is x = 0, and rounding must not tilt or shift it.
        noise = _ROUNDING * abs(scorer.weights)
        weights[np.abs(weights) <= noise @ np.abs(plane.axes.T)] = 0
        biases[np.abs(biases) <= noise @ (np.abs(plane.origin) + np.abs(mean))] = 0
    return Section(LinearScorer(weights, biases, None))


def _cut_kernel(scorer: KernelScorer, plane: Plane) -> Section:
    vectors, origin = scorer.scaled(scorer.vectors), scorer.scaled(plane.origin[None])[0]
    center, scale = np.zeros(2), np.ones(2)
    if scaling := scorer.scaling:
        center, scale = plane.axes @ scaling.center, plane.axes @ scaling.scale
    held = 1 - plane.axes.sum(axis=0)
    if scorer.kernel.name == "rbf":
        folded, extra = _distances(vectors, origin, held), 0.0
    else:
        folded, extra = vectors @ (origin * held), 1.0
    three_terms = _bounded(np.column_stack([vectors @ plane.axes.T, folded]))
    small = replace(scorer, scaling=None, vectors=three_terms)
    # An axis with no term takes no part.
    scale = np.where(plane.axes.any(axis=1), scale, np.inf)
    return Section(small, center.tolist(), scale.tolist(), extra)


def _distances(vectors: Matrix, origin: Floats, held: Floats) -> Floats:
    """From each vector to `origin`, over the terms where `held` is 1."""
    if is_sparse(vectors):
        origin = origin * held
        squares = (vectors * vectors) @ held - 2 * (vectors @ origin) + origin @ origin
    else:
        squares = (vectors - origin) ** 2 @ held
    distances: Floats = np.sqrt(np.maximum(squares, 0))
    return distances


def _bounded(values: Floats) -> Floats:
    if not np.abs(values).max(initial=0) < LARGEST_SCORE:
        raise InvalidInput(_OVERFLOW)
    return values
