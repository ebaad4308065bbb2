"""Two servers on one PostgreSQL."""

import signal
from contextlib import ExitStack

import pytest

from tests.faults import calls
from tests.server import Server
from tests.worker.support import eventually


@pytest.fixture
def start_server(postgres):
    url = postgres.new_database()
    with ExitStack() as stack:
        yield lambda: stack.enter_context(Server("--workers", 1, database_url=url))


def model_ids(client):
    return {model["id"] for model in calls.everything(client, "models")}


def test_a_dead_servers_job_is_taken_over(start_server):
    doomed = start_server()
    model = calls.fit(doomed.client, name="churn")["id"]
    expected = calls.scores(doomed.client, model)
    id = calls.under_way(doomed.client, *calls.slow_training(doomed.client))
    doomed.process.send_signal(signal.SIGSTOP)  # so that the job is still under way when it dies
    heir = start_server().client
    doomed.kill()
    assert calls.job(heir, id)["state"] == "running"
    assert calls.scores(heir, "churn") == expected
    stream = heir.get(f"/jobs/{id}/events").text
    numbers = [int(line[3:]) for line in stream.splitlines() if line.startswith("id:")]
    assert numbers == list(range(1, len(numbers) + 1))
    assert '"state":"succeeded"' in stream
    assert model_ids(heir) == {model, calls.job(heir, id)["model_id"]}


def test_a_frozen_server_that_wakes_publishes_nothing(start_server):
    frozen = start_server()
    id = calls.under_way(frozen.client, *calls.slow_training(frozen.client))
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        job = calls.ended(start_server().client, id)
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: frozen.client.get("/health/ready").is_success)
    later = calls.fit(frozen.client)["id"]
    assert calls.job(frozen.client, id) == job
    assert model_ids(frozen.client) == {job["model_id"], later}


def test_the_database_restarts_under_both_with_nothing_lost(start_server, postgres):
    clients = here, there = start_server().client, start_server().client
    model = calls.fit(here)["id"]
    expected = calls.scores(here, model)
    assert calls.scores(there, model) == expected
    training = calls.slow_training(here)
    jobs = [calls.under_way(here, *training)]
    jobs += [calls.post(client, *training, headers=calls.ASYNC)["id"] for client in clients]

    postgres.crash()
    for client in clients:
        assert calls.scores(client, model) == expected
        assert client.get("/health/ready").status_code == 503
        assert client.post("/svm/fit", json={"dataset": calls.TWO_ROWS}).status_code == 503
    postgres.start()

    published = {calls.ended(there, id)["model_id"] for id in jobs}
    assert len(published) == 3
    assert model_ids(here) == {model, *published}
    assert here.delete(f"/models/{model}").is_success
    eventually(
        lambda: there.post(f"/models/{model}/predict", json={"X": [[0, 0]]}).status_code == 404
    )
