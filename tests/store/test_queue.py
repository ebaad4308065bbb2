import numpy as np
import pytest

from marginline.errors import InvalidInput, NotFound, QueueFull
from marginline.store import jobs as jobs_module
from marginline.store import schema
from marginline.store.queue import EVENT_BYTES_KEPT, EVENTS_KEPT, MOST_CRASHES
from tests.store import samples
from tests.store.samples import blob_ids, execute, ids


def submit(store, name=None, **datasets):
    return store.queue.add({"C": 1}, datasets, name, 60)["id"]


def start(store, **datasets):
    submit(store, **datasets)
    [claim] = store.queue.claim(1)
    return claim


def outlive_the_server(store):
    execute(store, schema.jobs.update().values(lease_ends=0))
    store.queue.recover()


def test_the_life_of_a_job(store):
    first, second = submit(store, "churn", train=samples.dataset()), submit(store)
    assert store.jobs.counts() == {"queued": 2, "running": 0}
    [claim] = store.queue.claim(1)
    assert (claim.job_id, claim.request.spec, claim.time_limit) == (first, {"C": 1}, 60)
    assert (
        bytes(store.datasets.load_held(claim.request.datasets["train"])) == samples.dataset().blob
    )
    assert store.datasets.list(10)["items"] == []

    store.queue.report(claim, [{"progress": 0.25, "weights": np.array([1.0, 2.0])}])
    assert store.jobs.get(first)["progress"] == 0.25
    job = store.queue.publish(claim, samples.model(), [{"progress": 0.5}])
    assert job == store.jobs.get(first)
    assert (job["state"], job["progress"], job["error"]) == ("succeeded", 1, None)
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert store.models.get("churn")["id"] == job["model_id"]
    assert ids(store.datasets.list(10)) == [claim.request.datasets["train"]]

    events = [(1, {"progress": 0.25, "weights": [1, 2]}), (2, {"progress": 0.5})]
    assert [store.jobs.events(first, after) for after in (-(10**30), 1, 10**30)] == [
        events,
        events[1:],
        [],
    ]
    page = store.jobs.list(1)
    assert (ids(page), ids(store.jobs.list(1, page["next"]))) == ([second], [first])


def test_a_late_or_repeated_result_publishes_nothing(store):
    late = start(store)
    outlive_the_server(store)
    [current] = store.queue.claim(1)
    assert store.queue.renew([late, current]) == {current}
    store.queue.report(late, [{"progress": 0.9}])
    assert store.queue.publish(late, samples.bulky())["state"] == "running"
    assert store.queue.fail(late, InvalidInput("late"))["state"] == "running"
    assert store.queue.give_back(late)["state"] == "running"
    job = store.queue.publish(current, samples.model())
    assert store.queue.publish(current, samples.model()) == store.queue.cancel(job["id"]) == job
    assert set(ids(store.models.list(10))) == blob_ids(store) == {job["model_id"]}
    assert store.jobs.events(job["id"]) == []


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_job_that_does_not_succeed_leaves_no_dataset_or_model(store, ending):
    claim, error = start(store, train=samples.bulky()), InvalidInput.at("/C", "too small")
    job = store.queue.fail(claim, error) if ending == "failed" else store.queue.cancel(claim.job_id)
    assert (job["state"], job["error"]) == (ending, error.problem() if ending == "failed" else None)
    assert store.queue.publish(claim, samples.model()) == job
    assert blob_ids(store) == set()


def test_a_deleted_dataset_lasts_until_its_last_job_ends(store):
    id = store.datasets.add(samples.dataset(), None)["id"]
    running, queued = start(store, train=id, validation=id), submit(store, train=id)
    store.datasets.delete(id)
    with pytest.raises(NotFound):
        submit(store, train=id, validation=samples.bulky())
    model_id = store.queue.publish(running, samples.model())["model_id"]
    assert store.datasets.list(10)["items"] == []
    assert bytes(store.datasets.load_held(id)) == samples.dataset().blob
    store.queue.cancel(queued)
    assert blob_ids(store) == {model_id}


def test_the_queue_is_bounded(open_store):
    store = open_store(max_queued_jobs=1)
    submit(store)
    with pytest.raises(QueueFull, match="MARGINLINE_MAX_QUEUED_JOBS"):
        submit(store, train=samples.bulky())
    assert blob_ids(store) == set()
    store.queue.claim(1)
    submit(store)


def test_a_job_that_keeps_killing_servers_ends_but_clean_stops_do_not_count(store):
    id = submit(store)
    for _ in range(MOST_CRASHES):
        store.queue.give_back(*store.queue.claim(1))
        assert store.queue.claim(1)
        outlive_the_server(store)
    job = store.jobs.get(id)
    assert job["state"] == "failed"
    assert f"died {MOST_CRASHES} times" in job["error"]["detail"]


def test_a_job_keeps_its_latest_events(store):
    claim = start(store)
    store.queue.report(claim, [{"progress": 0.1}] * (EVENTS_KEPT + 5))
    assert [number for number, _ in store.jobs.events(claim.job_id)] == [*range(6, EVENTS_KEPT + 6)]
    store.queue.report(claim, [{"progress": 0.2, "wide": "x" * (EVENT_BYTES_KEPT // 3)}] * 3)
    assert len(store.jobs.events(claim.job_id)) == 2


def test_old_jobs_and_events_are_forgotten_unless_unfinished(store, monkeypatch):
    monkeypatch.setattr(jobs_module, "JOBS_KEPT", 2)
    monkeypatch.setattr(jobs_module, "JOBS_WITH_EVENTS", 1)
    unfinished, *ended = claims = [start(store) for _ in range(4)]
    for claim in claims:
        store.queue.report(claim, [{"progress": 0.5}])
    for claim in ended:
        store.queue.cancel(claim.job_id)
    store.tidy()
    left = ids(store.jobs.list(10))
    assert left == [ended[2].job_id, ended[1].job_id, unfinished.job_id]
    assert [len(store.jobs.events(id)) for id in left] == [1, 0, 1]
    assert samples.count(store, schema.events) == 2
