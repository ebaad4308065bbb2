"""Guesses at which work takes a fraction of a second. The pool corrects one that is too low."""

from collections.abc import Iterable
from math import prod

from marginline.data.summary import Size
from marginline.limits import MB
from marginline.model import Model
from marginline.numerics.arrays import Packed
from marginline.schemas.params import KernelParams, Params, PerceptronParams, TuneParams, listed
from marginline.schemas.view import ViewQuery
from marginline.worker.calls import Kept

_SMALL_BYTES = MB // 2
_SMALL_CELLS = 250_000
_SMALL_RESOLUTION = 300
_SMALL_VIEW_WORK = 500_000_000  # multiplications
_SMALL_JOB_WORK = 20_000_000  # visits to a cell
_LINEAR_PASSES = 100
_USUAL_CHOICES = 5  # of C or gamma, where a tuning is given none


def is_small(argument: object) -> bool:
    """Whether an argument of a call brings few rows, or none."""
    match argument:
        case bytes():
            return len(argument) <= _SMALL_BYTES
        case Kept():
            return argument.cells <= _SMALL_CELLS
        case Packed():
            return Size.of(argument.document).cells <= _SMALL_CELLS
    return not hasattr(argument, "readinto")  # only a large body is a file


def is_large_view(model: Model, query: ViewQuery) -> bool:
    work = query.resolution**2 * model.work_per_row
    return query.resolution > _SMALL_RESOLUTION or work > _SMALL_VIEW_WORK


def is_small_job(params: Params, sizes: Iterable[Size]) -> bool:
    visits = sum(each.cells * _passes(params, each.rows) for each in sizes)
    return visits * _fits(params) <= _SMALL_JOB_WORK


def _passes(params: Params, rows: int) -> int:
    if isinstance(params, PerceptronParams):
        return max(params.epochs, _LINEAR_PASSES)
    is_curved = isinstance(params, KernelParams) and params.kernels != ["linear"]
    return max(rows, _LINEAR_PASSES) if is_curved else _LINEAR_PASSES


def _fits(params: Params) -> int:
    candidates = 1
    if isinstance(params, TuneParams):
        candidates = prod(len(listed(each)) or _USUAL_CHOICES for each in (params.C, params.gamma))
    return 1 + candidates * (params.fold_count or 0)
