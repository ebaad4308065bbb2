"""The linear system behind every step. For positive row weights D, and P = diag(1, …, 1, 0):

    A dv + dα / D = shortfall
    P dv − Aᵀ dα  = excess

Eliminating dα leaves a square as large as the columns; eliminating dv, as large as the rows.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtrs

from marginline.numerics.arrays import Flags, Floats
from marginline.numerics.compiled import frozen
from marginline.solvers.linear.categories import category_columns, category_products
from marginline.solvers.linear.dense import DenseRows
from marginline.solvers.linear.mirrored import MirroredRows, stored_rows
from marginline.solvers.linear.problem import SignedRows
from marginline.solvers.linear.sparse import SparseRows

StoredRows: TypeAlias = DenseRows | SparseRows
# (shortfall, excess) -> (dv, dα)
Solve: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats]]
# D -> the solver for those weights
System: TypeAlias = Callable[[Floats], Solve]

# Up to this many columns, their form is used however few the rows are, as it is the more stable.
_NARROW, _NARROW_IF_CAREFUL = 320, 1500
# For sparse rows: the side of the largest square to factorise, and of one that beats gradients.
_LARGEST_SQUARE, _QUICK_SQUARE = 4000, 800
_MOST_GRADIENT_STEPS, _USUAL_GRADIENT_STEPS = 500, 600
_GRADIENT_TOLERANCE = 1e-7  # on the squared residual
_MOST_ORTHOGONAL_CELLS = 1 << 20


def system_for(rows: SignedRows, careful: bool = False) -> System:
    """The quickest form for these rows; if `careful`, the most stable one that is affordable."""
    if isinstance(rows, MirroredRows):
        return partial(_folded, system_for(rows.half, careful))
    if careful and (rows.count + rows.width) * rows.width <= _MOST_ORTHOGONAL_CELLS:
        return partial(_by_orthogonal_columns, rows.dense_columns(np.ones(rows.width, bool)))
    if isinstance(rows, SparseRows) and (run := category_columns(rows)):
        return partial(_by_other_columns, rows, run)
    narrow, few = (_NARROW_IF_CAREFUL, _LARGEST_SQUARE) if careful else (_NARROW, _QUICK_SQUARE)
    if isinstance(rows, SparseRows) and rows.width > _LARGEST_SQUARE and rows.count > few:
        heavy = _heavy_columns(rows, most=64, ratio=1.0)
        squares = rows.row_squares(~heavy)
        return partial(_by_gradients, rows, heavy, rows.dense_columns(heavy), squares)
    if rows.width <= max(rows.count + 1, narrow):
        return partial(_by_columns, rows)
    heavy = _heavy_columns(rows, most=min(rows.count, 1000), ratio=1e4)
    return partial(_by_rows, rows, heavy, rows.dense_columns(heavy), rows.row_products(~heavy))


def reads_per_step(rows: SignedRows, count: int) -> float:
    """About what an interior step on `count` of these rows costs, in rows read by a sweep."""
    stored = stored_rows(rows)
    side = min(count, stored.width)
    if isinstance(stored, DenseRows):
        return float(count * side / 16 + side**3 / stored.width / 40)
    if stored.width > _LARGEST_SQUARE and count > _QUICK_SQUARE:
        return count * _USUAL_GRADIENT_STEPS
    length = len(stored.values) / stored.count
    return count * (5 + length / 4) + side**3 / (length + 10) / 150


def _folded(system: System, weights: Floats) -> Solve:
    """A row and its mirror image act as one row, with the sum of their weights."""
    upper, lower = weights.reshape(2, -1)
    total = upper + lower
    solve_half, upper_share, lower_share = system(total), upper / total, lower / total

    def solve(shortfall: Floats, excess: Floats) -> tuple[Floats, Floats]:
        first, second = shortfall.reshape(2, -1)
        move, net = solve_half(upper_share * first - lower_share * second, excess)
        common = upper * lower_share * (first + second)
        return move, np.concatenate([common + upper_share * net, common - lower_share * net])

    return solve


def _by_columns(rows: StoredRows, weights: Floats) -> Solve:
    inverse = _inverse(rows.column_products(weights), _penalty(rows.width))
    return _rows_eliminated(rows, weights, inverse)


def _by_orthogonal_columns(A: Floats, weights: Floats) -> Solve:
    """The form by columns, as Q R = [√D A; P]. Forming Aᵀ D A would lose twice the digits."""
    roots, width = np.sqrt(weights), A.shape[1]
    Q, R = np.linalg.qr(np.vstack([A * roots[:, None], np.eye(width - 1, width)]))
    Q = Q[: len(A)]

    def solve(shortfall: Floats, excess: Floats) -> tuple[Floats, Floats]:
        scaled = roots * shortfall
        turned = scaled @ Q + dtrtrs(R, excess, trans=1)[0]
        return dtrtrs(R, turned)[0], roots * (scaled - Q @ turned)

    return solve


def _by_other_columns(rows: SparseRows, run: slice, weights: Floats) -> Solve:
    """The form by columns, with the diagonal part that is a `run` of categories eliminated."""
    diagonal, cross, others = category_products(rows, run, weights)
    diagonal += 1
    ratios = cross / diagonal[:, None]
    corner = _inverse(others - cross.T @ ratios, _penalty(len(others)), others.diagonal())

    def inverse(right: Floats) -> Floats:
        rest = corner(np.delete(right, run) - right[run] @ ratios)
        categories = right[run] / diagonal - ratios @ rest
        return np.concatenate([rest[: run.start], categories, rest[run.start :]])

    return _rows_eliminated(rows, weights, inverse)


def _rows_eliminated(
    rows: StoredRows, weights: Floats, inverse: Callable[[Floats], Floats]
) -> Solve:
    def solve(shortfall: Floats, excess: Floats) -> tuple[Floats, Floats]:
        move = inverse(excess + rows.combine(weights * shortfall))
        return move, weights * (shortfall - rows.margins(move))

    return solve


def _by_rows(
    rows: StoredRows, heavy: Flags, border: Floats, products: Floats, weights: Floats
) -> Solve:
    return _light_eliminated(rows, heavy, _bordered(_inverse(products, 1 / weights), border))


def _by_gradients(
    rows: StoredRows, heavy: Flags, border: Floats, squares: Floats, weights: Floats
) -> Solve:
    """The form by rows, never stored: conjugate gradients, guided by its diagonal and border."""
    diagonal = squares + 1 / weights
    guess = _bordered(lambda right: (right.T / diagonal).T, border)
    balanced = np.zeros(border.shape[1])

    def product(move: Floats, change: Floats) -> Floats:
        plane = rows.combine(change)
        plane[heavy] = move
        return rows.margins(plane) + change / weights

    def solve(shortfall: Floats, excess: Floats) -> tuple[Floats, Floats]:
        # The guess meets the second equation exactly, and every direction keeps it so.
        move, change = guess(np.zeros(rows.count), excess)
        residual = shortfall - product(move, change)
        along_move, along_change = np.zeros_like(move), np.zeros_like(change)
        target, previous = _GRADIENT_TOLERANCE * (residual @ (residual / diagonal)), np.inf
        for _ in range(_MOST_GRADIENT_STEPS):
            next_move, next_change = guess(residual, balanced)
            size = float(residual @ next_change)
            if not size > target:
                break
            along_move = next_move + size / previous * along_move
            along_change = next_change + size / previous * along_change
            effect = product(along_move, along_change)
            length, previous = size / (along_change @ effect), size
            move += length * along_move
            change += length * along_change
            residual -= length * effect
        return move + next_move, change + next_change

    return _light_eliminated(rows, heavy, solve)


def _heavy_columns(rows: StoredRows, most: int, ratio: float) -> Flags:
    """The bias, and the columns so large that in A Aᵀ they would drown the others."""
    squares = rows.column_squares()
    rest = np.sort(squares[:-1])[: max(rows.width - 1 - most, 1)]
    heavy: Flags = squares > max(ratio * rest.sum() / rows.count, rest[-1])
    heavy[-1] = True
    return heavy


def _light_eliminated(rows: StoredRows, heavy: Flags, solve_heavy: Solve) -> Solve:
    """Solve for all columns, given that a light column's dv is its excess plus its Aᵀ dα."""

    def solve(shortfall: Floats, excess: Floats) -> tuple[Floats, Floats]:
        light = np.where(heavy, 0.0, excess)
        heavy_move, change = solve_heavy(shortfall - rows.margins(light), excess[heavy])
        move = light + rows.combine(change)
        move[heavy] = heavy_move
        return move, change

    return solve


def _bordered(inverse: Callable[[Floats], Floats], border: Floats) -> Solve:
    """The system over the columns `border` alone, with the matrix `inverse` in the place of D."""
    weighted = inverse(border)
    corner = _inverse(border.T @ weighted, _penalty(border.shape[1]))

    def solve(shortfall: Floats, excess: Floats) -> tuple[Floats, Floats]:
        move = corner(excess + shortfall @ weighted)
        return move, inverse(shortfall - border @ move)

    return solve


@lru_cache(maxsize=8)
def _penalty(width: int) -> Floats:
    return frozen(np.append(np.ones(width - 1), 0.0))


def _inverse(
    lower: Floats, diagonal: Floats, sizes: Floats | None = None
) -> Callable[[Floats], Floats]:
    """Solve with a symmetric matrix plus a diagonal, raised just enough to survive rounding.

    `sizes` is the diagonal that was rounded, if the matrix is what a subtraction left of another.
    """
    diagonal = diagonal + lower.diagonal()
    for lift in (1e-15, 1e-13, 1e-11, 1e-8, 1e-4):
        square = lower.copy()
        square.flat[:: len(square) + 1] = diagonal + lift * (diagonal if sizes is None else sizes)
        factor, failed = dpotrf(square.T, clean=False, overwrite_a=True)
        if not failed:
            break
    return lambda right: dpotrs(factor, right)[0]
