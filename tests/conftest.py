import os
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings

import marginline
from marginline.worker.environment import use_numba_cache

# Whatever uses public data, a server process, a browser, PostgreSQL or an installed wheel is slow.
SLOW_FIXTURES = {"data", "server", "chromium", "postgres_server", "installed"}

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


def pytest_itemcollected(item):
    if SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI runs every test, but this one was skipped: {report.longrepr}"
    return report
