"""Several stores on one PostgreSQL."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from marginline.errors import NotFound, Pinned, Unavailable
from marginline.store import models as models_module
from tests.store import samples
from tests.store.fixtures import on_postgres
from tests.worker.support import eventually

pytestmark = on_postgres

OPEN_ON_CUE = """
import sys, alembic.command, psycopg
from marginline import Settings
from marginline.store import Store
print(flush=True)
sys.stdin.read()
Store(Settings(database_url=sys.argv[1]))
"""


def test_servers_that_start_together_migrate_safely(settings):
    command = [sys.executable, "-c", OPEN_ON_CUE, settings.database_url.get_secret_value()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        servers = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(3)]
        for server in servers:
            server.stdout.readline()
        for server in servers:
            server.stdin.close()
    assert [server.returncode for server in servers] == [0, 0, 0]


def test_names_and_deletions_reach_every_registry(open_store):
    here, there = open_store().models, open_store().models
    old = here.add(samples.model(), "churn")["id"]
    assert there.load("churn").id == old
    new = here.add(samples.model(), "churn")["id"]
    eventually(lambda: there.load("churn").id == new)
    here.delete(new)
    eventually(lambda: there.peek(new) is None)
    assert there.load("churn").id == old
    with pytest.raises(NotFound):
        there.load(new)


def test_a_pin_reaches_every_registry(open_store):
    here, there = open_store().models, open_store().models
    old, new = (here.add(samples.model(), "churn")["id"] for _ in range(2))
    eventually(lambda: there.load("churn").id == new)
    here.pin("churn", old)
    eventually(lambda: there.load("churn").id == old)
    with pytest.raises(Pinned):
        there.delete(old)
    here.unpin("churn")
    eventually(lambda: there.load("churn").id == new)


def test_a_registry_that_missed_too_much_starts_afresh(open_store, monkeypatch):
    monkeypatch.setattr(models_module, "CHANGES_KEPT", 1)
    here, there = open_store().models, open_store().models
    id = there.load(here.add(samples.model(), None)["id"]).id
    with monkeypatch.context() as deaf:
        deaf.setattr(there, "catch_up", lambda: None)
        here.delete(id)
        here.add(samples.model(), "other")
    eventually(lambda: there.peek(id) is None)


def test_each_job_is_claimed_once_and_a_live_lease_is_respected(open_store):
    stores = [open_store() for _ in range(4)]
    jobs = [stores[0].queue.add({}, {}, None, 60)["id"] for _ in range(20)]

    def drain(store):
        return [
            claim.job_id for claims in iter(lambda: store.queue.claim(2), []) for claim in claims
        ]

    with ThreadPoolExecutor(4) as threads:
        claimed = [id for ids in threads.map(drain, stores) for id in ids]
    assert sorted(claimed) == sorted(jobs)
    stores[1].queue.recover()
    assert stores[2].jobs.counts() == {"queued": 0, "running": 20}


def test_the_registry_serves_while_the_database_is_away(store, postgres):
    warm, cold = (store.models.add(samples.model(), None)["id"] for _ in range(2))
    loaded = store.models.load(warm)
    postgres.crash()
    assert not store.ping()
    assert store.models.load(warm) is loaded
    with pytest.raises(Unavailable):
        store.models.load(cold)
    with pytest.raises(Unavailable):
        store.datasets.add(samples.bulky(), None)
    postgres.start()
    assert store.ping()
    assert store.models.load(cold).id == cold
