"""Where the steps of training run: in this process, or on a job's workers.

A step is a pure, module-level function of the job's input, a progress report, and arguments of its
own. So it runs anywhere, and can be tried again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from marginline.learn.training_input import TrainingInput
from marginline.solvers.solution import silent

Result = TypeVar("Result")

# More calls than workers, so that none idles while another ends a slow one.
CALLS_A_WORKER = 4


class Workers(Protocol):
    @property
    def width(self) -> int:
        """How many calls can run at once."""

    def map(
        self,
        step: Callable[..., Result],
        arguments: Sequence[tuple[Any, ...]],
        span: tuple[float, float],
    ) -> list[Result]:
        """One call for each tuple, while the job's progress goes through `span`."""


@dataclass(frozen=True)
class InProcess:
    given: TrainingInput
    width: int = 1

    def map(
        self,
        step: Callable[..., Result],
        arguments: Sequence[tuple[Any, ...]],
        span: tuple[float, float],
    ) -> list[Result]:
        return [step(self.given, silent, *each) for each in arguments]


def shares(items: int, most: int) -> list[slice]:
    """Interleaved, because neighbouring items tend to be alike in cost."""
    count = min(items, most)
    return [slice(start, None, count) for start in range(count)]
