"""Where each of many classes is the answer. A pair's own line is an edge only where it decides."""

from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from contourpy import FillType, LineType, contour_generator

from marginline.geometry.curves import crossed_edges
from marginline.geometry.section import Section
from marginline.model.heads import Head
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.geometry import RegionEdges

_BISECTIONS = 7


@dataclass(frozen=True, eq=False)
class Regions:
    """A model on a grid. A class's *lead* is its score against its nearest rival."""

    head: Head
    section: Section
    xs: Floats
    ys: Floats
    values: Floats  # (ys, xs), of the surface
    winners: Ints  # (ys, xs)
    leads: Floats  # (classes, ys, xs)

    @classmethod
    def on_grid(cls, head: Head, section: Section, xs: Floats, ys: Floats) -> Self:
        def layers(separator_scores: Floats) -> Floats:
            scores = head.scores(separator_scores)
            top = [head.surface_values(scores), head.decide(scores)]
            return np.vstack([*top, head.leads(separator_scores)]).T

        found = np.ascontiguousarray(section.on_grid(xs, ys, layers).T)
        grids = found.reshape(-1, len(ys), len(xs))
        return cls(head, section, xs, ys, grids[0], grids[1].astype(np.int64), grids[2:])

    def winners_at(self, points: Floats) -> Floats:
        head = self.head
        return self.section.scores(
            points, lambda each: head.decide(head.scores(each)).astype(float)
        )

    def edges(self, classes: list[int]) -> dict[int, RegionEdges]:
        """For each of these classes that wins somewhere on the grid."""
        present = np.unique(self.winners)
        coarse = {code: _rings(self.winners == code) for code in classes if code in present}
        if not coarse:
            return {}
        owners, rings = zip(
            *((code, ring) for code in coarse for ring in coarse[code]), strict=True
        )
        sizes = [len(ring) for ring in rings]
        placed = self._on_the_edge(np.vstack(rings), np.repeat(owners, sizes))
        fine = iter(np.split(placed, np.cumsum(sizes)[:-1]))
        return {
            code: self._edges(code, own, [next(fine) for _ in own]) for code, own in coarse.items()
        }

    def _edges(self, code: int, coarse: list[Floats], outline: list[Floats]) -> RegionEdges:
        last = len(self.xs) - 1, len(self.ys) - 1
        boundary = [
            ring[stretch]
            for ticks, ring in zip(coarse, outline, strict=True)
            for stretch in _off_the_frame(ticks, last)
        ]
        tracer = contour_generator(self.xs, self.ys, self.leads[code], line_type=LineType.Separate)
        are_pairs = self.head.sides[0].negative is not None
        return {
            "label": self.head.classes[code],
            "outline": outline,
            "boundary": boundary,
            "margin": tracer.lines(1.0) if are_pairs else [],
        }

    def _on_the_edge(self, vertices: Floats, owners: Ints) -> Floats:
        """Votes jump, so an edge is found by bisection, not by interpolation."""
        ends = crossed_edges(vertices, self.winners.shape)
        (i, j), (next_i, next_j) = (end.astype(np.int64).T for end in ends)
        start = np.column_stack([self.xs[i], self.ys[j]])
        end = np.column_stack([self.xs[next_i], self.ys[next_j]])
        starts_inside = self.winners[j, i] == owners
        for _ in range(_BISECTIONS):
            middle = (start + end) / 2
            like_start = ((self.winners_at(middle) == owners) == starts_inside)[:, None]
            start, end = np.where(like_start, middle, start), np.where(like_start, end, middle)
        is_grid_point = (vertices == np.rint(vertices)).all(axis=1, keepdims=True)
        column, row = vertices.astype(np.int64).T
        on_the_frame = np.column_stack([self.xs[column], self.ys[row]])
        return np.where(is_grid_point, on_the_frame, (start + end) / 2)


def _rings(inside: Any) -> list[Floats]:
    """Closed polylines about the marked grid points, as (column, row)."""
    tracer = contour_generator(z=inside.astype(float), fill_type=FillType.ChunkCombinedOffset)
    (vertices,), (offsets,) = cast(Any, tracer.filled(0.5, np.inf))
    return np.split(vertices, offsets[1:-1])


def _off_the_frame(ring: Floats, last: tuple[int, int]) -> list[slice]:
    """The stretches of a ring that do not run along the outside of the grid."""
    on_a_side = np.hstack([ring == 0, ring == last])
    along = np.flatnonzero((on_a_side[1:] & on_a_side[:-1]).any(axis=1)) + 1
    bounds = zip([0, *along], [*along, len(ring)], strict=True)
    return [slice(start, stop) for start, stop in bounds if stop - start > 1]
