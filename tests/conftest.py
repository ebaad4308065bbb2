import os
import random
from collections import defaultdict
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, is_hypothesis_test, settings

import marginline
from marginline.worker.environment import use_numba_cache

# They give public data, a browser, PostgreSQL and a built wheel.
SLOW_FIXTURES = {"data", "browser_path", "postgres_server", "installed"}
MOST_QUICK_CASES = 6

use_numba_cache()  # what a test compiles, its workers need not

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public datasets."""
    folder = os.environ.get("MARGINLINE_TEST_DATA")
    if not folder:
        pytest.skip("set MARGINLINE_TEST_DATA to the folder of public datasets")
    return Path(folder)


@pytest.fixture(scope="session")
def client():
    """One in-memory service with real workers, shared by all the tests that only add to it."""
    with TestClient(marginline.create_app(marginline.Settings(in_memory=True))) as client:
        yield client


def is_slow(item):
    return (
        item.get_closest_marker("slow")
        or SLOW_FIXTURES.intersection(item.fixturenames)
        or hasattr(item.module, "Server")  # its module starts server processes
        or is_hypothesis_test(item.function)
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark what `make quick` leaves out: slow tests, and all but a sample of a test's cases."""
    cases = defaultdict(list)
    for item in items:
        if not is_slow(item):
            cases[item.function].append(item)
    quick = set()
    for each in cases.values():
        quick.update(random.Random(0).sample(each, min(len(each), MOST_QUICK_CASES)))
    for item in set(items) - quick:
        item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI runs every test, but this one was skipped: {report.longrepr}"
    return report
