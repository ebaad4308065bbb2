import asyncio
import sys
from contextlib import ExitStack, closing

import pytest

from marginline.errors import CannotStart, NotFound, QueueFull, Unavailable
from marginline.settings import Settings
from marginline.store import Store, schema
from marginline.worker import pool as pool_module
from marginline.worker import run as run_module
from marginline.worker.calls import REPORT, Call
from marginline.worker.dispatcher import Dispatcher
from marginline.worker.pool import Pool
from tests.store import samples
from tests.store.fixtures import lasting, on_postgres, on_sqlite
from tests.worker import functions
from tests.worker.support import eventually, gone

NO_WARMING = Call(functions.nothing)


def plan(spec, datasets, run):
    """Runs the calls that `spec` names. Their results go in the model's document."""
    placed = {"REPORT": REPORT, **datasets}
    calls = [
        Call(getattr(functions, name), tuple(placed.get(arg, arg) for arg in args))
        for name, *args in spec["calls"]
    ]
    results = run(calls, (0.0, 0.5))
    return samples.model()._replace(document={"results": results})


@pytest.fixture
def open_dispatcher(settings, open_store):
    with ExitStack() as stack:

        def open_dispatcher(store, **changes):
            chosen = settings.model_copy(update=changes)
            pool = Pool(chosen.workers, chosen, NO_WARMING, NO_WARMING)
            dispatcher = Dispatcher(store, chosen, plan, pool, NO_WARMING)
            return stack.enter_context(closing(dispatcher))

        yield open_dispatcher


@pytest.fixture
def dispatcher(open_dispatcher, store):
    return open_dispatcher(store)


def submit(dispatcher, *calls, time_limit=60, small=False, **datasets):
    return dispatcher.submit({"calls": calls}, datasets, None, time_limit, small)["id"]


def ended(dispatcher, id):
    return dispatcher.finished(id).result(60)


def results(store, job):
    assert job["state"] == "succeeded", job
    return store.models.get(job["model_id"])["results"]


def busy_workers(folder, count=1):
    eventually(lambda: len(functions.signed_in(folder)) >= count)
    return functions.signed_in(folder)


def test_a_job_runs_its_calls_and_reports(dispatcher, store):
    calls = [("count", "REPORT", steps, 0.03) for steps in (6, 1, 4)]
    id = submit(dispatcher, *calls, ("rows", "train"), train=samples.dataset())
    job = ended(dispatcher, id)
    assert results(store, job) == [6, 1, 4, 2]
    assert ended(dispatcher, id) == job
    numbers, events = zip(*store.jobs.events(id, 0), strict=True)
    progress = [event["progress"] for event in events]
    assert numbers == tuple(range(1, len(events) + 1))
    assert progress == sorted(progress)
    assert 0 < progress[0] < progress[-1] <= 0.5
    assert any("step" in event for event in events)
    with pytest.raises(NotFound):
        ended(dispatcher, "job_\0")


def test_an_error_fails_the_job_and_stops_its_other_calls(dispatcher, tmp_path):
    id = submit(dispatcher, ("hold", str(tmp_path)), ("refuse_once_held", str(tmp_path)))
    job = ended(dispatcher, id)
    assert (job["state"], job["error"]["status"]) == ("failed", 422)
    eventually(lambda: gone(*functions.signed_in(tmp_path)))
    assert ended(dispatcher, submit(dispatcher, ("no_such_function",)))["error"]["status"] == 500


def test_cancelling_and_the_time_limit_end_the_worker(open_dispatcher, store, tmp_path):
    dispatcher = open_dispatcher(store, workers=1)
    running, queued = (submit(dispatcher, ("hold_the_gil", str(tmp_path))) for _ in range(2))
    waiter = dispatcher.finished(running)
    [worker] = busy_workers(tmp_path)
    assert dispatcher.cancel(queued)["started_at"] is None
    assert dispatcher.cancel(running) == waiter.result(60)
    assert waiter.result()["state"] == "cancelled"
    eventually(lambda: gone(worker))

    [worker] = results(store, ended(dispatcher, submit(dispatcher, ("pid",))))
    job = ended(dispatcher, submit(dispatcher, ("hold_the_gil", str(tmp_path)), time_limit=0.5))
    assert job["error"]["title"] == "Time limit reached"
    eventually(lambda: gone(worker))


@on_sqlite
def test_a_cancel_that_races_the_start_still_stops_the_work(open_dispatcher, store, tmp_path):
    dispatcher = open_dispatcher(store, workers=1)
    for _ in range(20):
        dispatcher.cancel(submit(dispatcher, ("hold", str(tmp_path)), time_limit=600))
    assert ended(dispatcher, submit(dispatcher, ("nothing",)))["state"] == "succeeded"


@on_sqlite
def test_a_damaged_request_fails_its_job_alone(open_dispatcher, store):
    damaged = store.queue.add({}, {}, None, 60)["id"]
    samples.execute(store, schema.jobs.update().values(request=b"{"))
    dispatcher = open_dispatcher(store)
    assert ended(dispatcher, submit(dispatcher, ("nothing",)))["state"] == "succeeded"
    assert ended(dispatcher, damaged)["error"]["title"] == "Damaged record"


@on_sqlite
@pytest.mark.slow
def test_a_third_job_takes_turns_with_two_that_are_in_pieces(dispatcher, store, tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
    long = [submit(dispatcher, *[("hold", str(tmp_path / name))] * 5) for name in ("a", "b")]
    eventually(lambda: all(functions.signed_in(tmp_path / name) for name in ("a", "b")))
    assert dispatcher.has_room(small=True)
    assert not dispatcher.has_room(small=False)
    third = submit(dispatcher, ("echo", 7))
    eventually(lambda: store.jobs.get(third)["state"] != "queued")
    (tmp_path / "a" / "go").touch()
    assert results(store, ended(dispatcher, third)) == [7]
    assert store.jobs.get(long[1])["state"] == "running"
    (tmp_path / "b" / "go").touch()
    assert [len(results(store, ended(dispatcher, id))) for id in long] == [5, 5]


@lasting
def test_a_small_job_passes_a_full_queue_and_those_that_only_looked_small(
    open_store, open_dispatcher, tmp_path, monkeypatch
):
    store = open_store(max_queued_jobs=2)
    dispatcher, hold = open_dispatcher(store, workers=1), ("hold", str(tmp_path))
    running = submit(dispatcher, hold)
    busy_workers(tmp_path)
    queued = [submit(dispatcher, hold) for _ in range(2)]
    with pytest.raises(QueueFull):
        submit(dispatcher, hold)
    with monkeypatch.context() as patch:
        patch.setattr(pool_module, "SMALL_SECONDS", 0.1)
        queued.append(submit(dispatcher, hold, small=True))
        eventually(lambda: store.jobs.get(queued[-1])["ahead"] == 2)
    assert results(store, ended(dispatcher, submit(dispatcher, ("echo", 7), small=True))) == [7]
    assert [store.jobs.get(id)["ahead"] for id in (running, *queued)] == [None, 0, 1, 2]
    (tmp_path / "go").touch()
    assert all(results(store, ended(dispatcher, id)) for id in (running, *queued))


@on_sqlite
def test_a_job_that_only_looked_small_goes_on_where_there_is_room(
    dispatcher, store, tmp_path, monkeypatch
):
    for module in (pool_module, run_module):
        monkeypatch.setattr(module, "SMALL_SECONDS", 0.1)
        monkeypatch.setattr(module, "COLD_SMALL_SECONDS", 0.1)
    id = submit(dispatcher, ("hold", str(tmp_path)), small=True)
    workers = busy_workers(tmp_path)
    with pytest.raises(TimeoutError):
        dispatcher.finished(id).result(0.5)
    (tmp_path / "go").touch()
    assert results(store, ended(dispatcher, id)) == workers


@on_sqlite
def test_a_waiter_that_hangs_up_harms_nothing(dispatcher, tmp_path):
    id = submit(dispatcher, ("hold", str(tmp_path)))

    async def hang_up():
        await asyncio.wait_for(asyncio.wrap_future(dispatcher.finished(id)), 0.01)

    with pytest.raises(TimeoutError):
        asyncio.run(hang_up())
    (tmp_path / "go").touch()
    assert ended(dispatcher, id)["state"] == "succeeded"


@lasting
def test_jobs_go_on_after_a_restart_without_their_deleted_dataset(
    open_store, open_dispatcher, tmp_path
):
    store = open_store()
    dispatcher = open_dispatcher(store, workers=1)
    train = store.datasets.add(samples.dataset(), None)["id"]
    calls = ("hold", str(tmp_path)), ("rows", "train")
    running, queued = (submit(dispatcher, *calls, train=train) for _ in range(2))
    waiter = dispatcher.finished(running)
    [worker] = busy_workers(tmp_path)
    store.datasets.delete(train)
    dispatcher.close()
    assert gone(worker)
    assert isinstance(waiter.exception(), Unavailable)
    assert store.jobs.counts() == {"queued": 2, "running": 0}
    store.close()

    (tmp_path / "go").touch()
    store = open_store()
    dispatcher = open_dispatcher(store)
    assert [results(store, ended(dispatcher, id))[1] for id in (running, queued)] == [2, 2]


@on_postgres
def test_servers_claim_what_they_have_room_for_and_cancel_for_each_other(
    open_store, open_dispatcher, tmp_path
):
    store = open_store()
    here, there = open_dispatcher(store, workers=1), open_dispatcher(open_store(), workers=1)
    first, second = (submit(here, ("hold", str(tmp_path))) for _ in range(2))
    [worker] = busy_workers(tmp_path)
    assert store.jobs.counts() == {"queued": 1, "running": 1}
    there.start()
    busy_workers(tmp_path, 2)
    there.cancel(first)
    eventually(lambda: gone(worker))
    assert ended(here, first)["state"] == "cancelled"
    (tmp_path / "go").touch()
    assert ended(here, second)["state"] == "succeeded"


@on_postgres
def test_a_result_waits_for_the_database_to_return(dispatcher, store, postgres, tmp_path):
    id = submit(dispatcher, ("hold", str(tmp_path)))
    waiter = dispatcher.finished(id)
    workers = busy_workers(tmp_path)
    postgres.crash()
    (tmp_path / "go").touch()
    with pytest.raises(TimeoutError):
        waiter.result(0.6)
    postgres.start()
    assert results(store, waiter.result(60)) == workers
    assert len(store.models.list(10)["items"]) == 1


@pytest.mark.parametrize("address", ["local", "ray://127.0.0.1:10001", "127.0.0.1:6379"])
def test_ray_needs_its_extra_and_a_running_cluster(monkeypatch, address):
    monkeypatch.setitem(sys.modules, "ray", None)
    settings = Settings(in_memory=True, ray_address=address)
    advice = r'pip install "\.\[ray\]"' if address.endswith("6379") else "running cluster"
    with closing(Store(settings)) as store, pytest.raises(CannotStart, match=advice):
        Dispatcher(store, settings, plan, Pool(0, settings, NO_WARMING, NO_WARMING), NO_WARMING)
