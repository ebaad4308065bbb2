"""The shortest vector z with low <= z <= high and slopes @ z >= needs."""

import numpy as np

from marginline.numerics.arrays import Floats

_ROUNDING = 1e-10


def shortest(slopes: Floats, needs: Floats, low: Floats, high: Floats) -> Floats | None:
    """None if there is no such vector."""
    nearest: Floats = np.clip(0, low, high)
    if (slopes @ nearest >= needs).all():
        return nearest
    lengths = np.linalg.norm(slopes, axis=1)
    if (needs[lengths == 0] > 0).any():
        return None
    useful = lengths > 0
    slopes, needs = slopes[useful] / lengths[useful, None], needs[useful] / lengths[useful]
    if len(needs) == 1:
        return _past_one_plane(slopes[0], needs[0], low, high)
    unit = max(needs.max(), np.abs(nearest).max())  # the method is precise for lengths near 1
    z = _past_several_planes(slopes, needs / unit, low / unit, high / unit)
    return None if z is None else np.clip(z * unit, low, high)


def _past_one_plane(slope: Floats, need: float, low: Floats, high: Floats) -> Floats | None:
    """The answer is clip(t * slope) for some t, and its gain is linear in t between the corners."""
    moving = slope != 0
    ends = np.sort(np.array([low[moving], high[moving]]) / slope[moving], axis=0).clip(0).ravel()
    order, rates = np.argsort(ends), slope[moving] ** 2
    corners = ends[order]
    rises = np.concatenate([rates, -rates])[order].cumsum()[:-1].clip(0) * np.diff(corners)
    gains = slope @ np.clip(0, low, high) + np.append(0, rises.cumsum())
    if gains[-1] < need:
        return None
    z: Floats = np.clip(np.interp(need, gains, corners) * slope, low, high)
    return z


def _past_several_planes(slopes: Floats, needs: Floats, low: Floats, high: Floats) -> Floats | None:
    """Lawson and Hanson's least distance programming. A bound is added once it is broken."""
    from scipy.optimize import nnls

    count = len(low)
    bounds, is_added = np.concatenate([low, -high]), np.zeros(2 * count, bool)
    system, target = np.column_stack([slopes, needs]), np.append(np.zeros(count), 1)
    while True:
        multipliers, distance = nnls(system.T, target, maxiter=30 * len(system))
        if distance**2 < _ROUNDING:
            return None
        residual = multipliers @ system - target
        z: Floats = -residual[:-1] / residual[-1]
        broken = np.flatnonzero((np.concatenate([z, -z]) < bounds - _ROUNDING) & ~is_added)
        if not len(broken):
            return z
        added = np.zeros((len(broken), count + 1))
        added[np.arange(len(broken)), broken % count] = np.where(broken < count, 1, -1)
        added[:, -1], is_added[broken] = bounds[broken], True
        system = np.vstack([system, added])
