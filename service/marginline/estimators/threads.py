"""The cores that BLAS may use, lent to the solvers' own threads, which do better with them."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from marginline.machine import cores
from marginline.numerics import parallel


class _Loan:
    """BLAS's limit is the whole process's, so calls that overlap share one loan."""

    def __init__(self) -> None:
        self._lock, self._users, self._repayment = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                # This follows `threadpool_limits`, and the limits that joblib gives its workers.
                parallel.use_threads(min([cores(), *(n["num_threads"] for n in _blas().info())]))
                self._repayment.callback(parallel.use_threads, 1)
                self._repayment.enter_context(_blas().limit(limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._repayment.close()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


on_own_threads = _Loan()
