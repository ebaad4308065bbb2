import pytest

from tests.store.fixtures import *  # noqa: F403
from tests.worker.support import path_with_tests


@pytest.fixture(autouse=True)
def workers_find_the_tests(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", path_with_tests())
