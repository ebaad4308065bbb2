import os
import signal
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import ExitStack, closing
from functools import partial

import numpy as np
import pytest

from marginline.errors import (
    Cancelled,
    InvalidInput,
    MarginlineError,
    NotFound,
    OutOfTime,
    QueueFull,
    TooLarge,
    Unavailable,
)
from marginline.limits import MB
from marginline.machine import cores
from marginline.settings import Settings
from marginline.solvers.solution import silent
from marginline.worker import pool as pool_module
from marginline.worker.calls import REPORT, Call, Kept
from marginline.worker.lanes import MOST_WAITING
from marginline.worker.pending import Lane, Outgrown, PendingCall
from marginline.worker.pool import Pool
from tests.worker import functions
from tests.worker.support import eventually, gone

NO_WARMING = Call(functions.nothing)


@pytest.fixture
def open_pool():
    with ExitStack() as stack:
        yield lambda size=1, warm=NO_WARMING, **settings: stack.enter_context(
            closing(Pool(size, Settings(**settings), warm, NO_WARMING))
        )


@pytest.fixture
def pool(open_pool):
    return open_pool()


def submit(pool, call, time_limit=60, report=silent, lane=Lane.JOB, small=False):
    pending = PendingCall(call, lane, small, report, time_limit)
    pool.submit(pending)
    return pending


def quick(pool, function, *args, small=False):
    return submit(pool, Call(function, args), lane=Lane.QUICK, small=small)


def fill_quick_lane(pool, folder):
    running = [quick(pool, functions.hold, folder) for _ in range(2)]
    eventually(lambda: len(functions.signed_in(folder)) == 2)
    return running


def run(pool, function, *args):
    return submit(pool, Call(function, args), 60).result()


def test_values_and_errors_come_back_as_themselves_from_one_worker(pool, caplog):
    worker = run(pool, functions.pid)
    matrix = np.arange(300_000.0).reshape(-1, 3)
    for array in (matrix, matrix.T, matrix[::2]):
        assert np.array_equal(run(pool, functions.echo, array), array)
    assert run(pool, functions.echo, memoryview(b"ab" * MB)[1:]) == (b"ab" * MB)[1:]
    with pytest.raises(InvalidInput) as refusal:
        run(pool, functions.refuse)
    assert refusal.value.errors == [{"pointer": "/X/3", "detail": "not a number"}]
    for call in [(int, "private"), (functions.unpicklable,)]:
        with pytest.raises(MarginlineError, match="server's log") as failure:
            run(pool, *call)
        assert "private" not in str(failure.value)
    assert "invalid literal" in caplog.text
    assert run(pool, functions.pid) == worker != os.getpid()


def test_a_call_that_cannot_be_sent_fails_alone(pool):
    with pytest.raises(MarginlineError, match="server's log"):
        run(pool, functions.echo, lambda: None)
    assert run(pool, functions.echo, 1) == 1


@pytest.mark.parametrize("open_file", [tempfile.TemporaryFile, tempfile.SpooledTemporaryFile])
def test_large_buffers_and_files_cross_with_no_copy_in_the_server(pool, open_file):
    blob = os.urandom(MB) * 32
    with open_file() as file:
        file.write(blob)
        tracemalloc.start()
        digests = {run(pool, functions.digest, source) for source in (blob, memoryview(blob), file)}
        sending = tracemalloc.get_traced_memory()[1]
        assert run(pool, functions.echo, file) == blob
        receiving = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert digests == {functions.digest(blob)}
    assert sending < 4 * MB
    assert receiving < 36 * MB


def test_a_kept_value_is_loaded_only_when_the_worker_lacks_it(open_pool):
    pool, loads = open_pool(max_worker_bytes=400 * MB), []

    def kept(id, size=1):
        return Kept(id, lambda: loads.append(id) or id.encode() * size, functions.decode)

    assert [run(pool, functions.echo, kept(id)) for id in "abab"] == [b"A", b"B", b"A", b"B"]
    run(pool, functions.echo, kept("c", 101 * MB))  # past a quarter of its memory
    run(pool, functions.echo, kept("a"))
    assert loads == ["a", "b", "c", "a"]


def test_a_failure_to_load_is_the_calls_error(pool):
    def load():
        raise NotFound("deleted meanwhile")

    worker = run(pool, functions.pid)
    with pytest.raises(NotFound, match="deleted meanwhile"):
        run(pool, functions.echo, Kept("a", load, functions.decode))
    assert run(pool, functions.pid) == worker


def test_reports_are_throttled_but_for_the_first_and_last(pool):
    reports = []
    call = Call(functions.count, (REPORT, 100_000 // 20))
    submit(pool, call, 60, lambda *report: reports.append(report)).result()
    assert (reports[0], reports[-1]) == ((1 / 5000, {"step": 1}), (1.0, {"step": 5000}))
    assert len(reports) < 1000


def test_calls_are_served_between_the_steps_of_warming(open_pool, tmp_path):
    pool = open_pool(warm=Call(functions.warm_in_steps, (tmp_path / "gate",)))
    assert run(pool, functions.times_warmed) == 0
    (tmp_path / "gate").touch()
    assert eventually(lambda: run(pool, functions.times_warmed)) == 1


def test_a_worker_has_no_secrets_and_ignores_the_terminal(open_pool, monkeypatch, tmp_path):
    for name in ("MARGINLINE_API_KEY", "marginline_database_url", "PGPASSWORD", "RAY_AUTH_TOKEN"):
        monkeypatch.setenv(name, "hush")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    pool = open_pool()
    seen, worker = run(pool, functions.surroundings), run(pool, functions.pid)
    assert "hush" not in seen["environment"].values()
    assert not {"", str(tmp_path)} & set(seen["path"])
    assert (seen["blas_threads"], seen["threads"]) == ({1}, cores())
    assert seen["session"] != os.getsid(0)
    os.kill(worker, signal.SIGINT)
    assert run(pool, functions.pid) == worker


def test_stopping_a_call_kills_its_worker_alone(open_pool, tmp_path_factory):
    pool, stuck, beside = open_pool(2), *map(tmp_path_factory.mktemp, ["stuck", "beside"])
    doomed = submit(pool, Call(functions.hold_the_gil, (stuck,)), 60)
    neighbour = submit(pool, Call(functions.hold, (beside,)), 60)
    [victim], [bystander] = (
        eventually(lambda f=f: functions.signed_in(f)) for f in (stuck, beside)
    )
    pool.stop(doomed)
    assert isinstance(doomed.exception(), Cancelled)
    eventually(lambda: gone(victim))
    assert run(pool, functions.echo, 1) == 1
    (beside / "go").touch()
    assert neighbour.result() == bystander


def test_the_time_limit_counts_from_the_start_of_the_work(pool, tmp_path):
    worker = run(pool, functions.pid)
    running = submit(pool, Call(functions.hold_the_gil, (tmp_path,)), 0.5)
    assert isinstance(running.exception(), OutOfTime)
    assert "0.5 seconds" in str(running.exception())
    eventually(lambda: gone(worker))
    assert run(pool, functions.echo, 1) == 1

    submit(pool, Call(time.sleep, (1,)))
    assert submit(pool, Call(functions.echo, (1,)), 0.5).result() == 1


def test_small_calls_pass_large_ones_which_wait_only_so_long(pool, tmp_path, monkeypatch):
    large = fill_quick_lane(pool, tmp_path)
    large += [submit(pool, Call(functions.hold, (tmp_path,))) for _ in range(2)]
    behind = quick(pool, functions.nothing)
    assert quick(pool, functions.echo, 1, small=True).result(60) == 1
    assert not any(each.done() for each in [*large, behind])
    monkeypatch.setattr(pool_module, "MOST_WAIT_SECONDS", 0)
    assert isinstance(behind.exception(60), QueueFull)
    (tmp_path / "go").touch()
    assert all(each.result(60) for each in large)


def test_a_call_that_only_looked_small_leaves_the_small_lane(pool, tmp_path, monkeypatch):
    for name in ("SMALL_SECONDS", "COLD_SMALL_SECONDS"):
        monkeypatch.setattr(pool_module, name, 0.1)
    moved = [quick(pool, functions.hold, tmp_path, small=True) for _ in range(2)]
    eventually(lambda: all(each.lane is Lane.QUICK for each in moved))
    with pytest.raises(Outgrown):  # as its own lane is now full
        quick(pool, functions.hold, tmp_path, small=True).result(60)
    monkeypatch.undo()
    (tmp_path / "go").touch()
    assert {each.result(60) for each in moved} <= set(functions.signed_in(tmp_path))


def test_an_abandoned_small_call_is_killed_only_if_it_runs_on(open_pool, tmp_path):
    pool = open_pool(0)
    run_small = partial(quick, pool, small=True)
    worker = run_small(functions.pid).result(60)
    eventually(lambda: pool._idle)
    pool.abandon(brief := run_small(functions.pid))
    assert brief.result(60) == worker
    endless = run_small(functions.hold_the_gil, tmp_path)
    [worker] = eventually(lambda: functions.signed_in(tmp_path))
    pool.abandon(endless)
    eventually(lambda: gone(worker))


@pytest.mark.slow
def test_a_call_is_tried_again_when_its_worker_dies(pool, tmp_path_factory):
    assert run(pool, functions.die, tmp_path_factory.mktemp("twice"), 2) == "survived"
    always = tmp_path_factory.mktemp("always")
    with pytest.raises(MarginlineError, match="died each of the 3 times"):
        run(pool, functions.die, always, 100)
    assert len(functions.signed_in(always)) == 3
    idle = run(pool, functions.pid)
    os.kill(idle, signal.SIGKILL)
    assert run(pool, functions.pid) != idle


def test_a_worker_that_cannot_start_fails_the_call(pool, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    with pytest.raises(MarginlineError, match="exit status"):
        run(pool, functions.nothing)
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    with pytest.raises(MarginlineError):
        run(pool, functions.nothing)


@pytest.mark.slow
def test_memory_is_limited_and_given_back(open_pool):
    pool = open_pool(max_worker_bytes=400 * MB)
    for size in (450 * MB, 2**60):
        with pytest.raises(TooLarge, match="MARGINLINE_MAX_WORKER_BYTES"):
            run(pool, functions.hoard, size)
    before = run(pool, functions.memory)
    run(pool, functions.churn, 200 * MB)
    assert run(pool, functions.memory) < before + 50 * MB


def test_a_resting_worker_that_stays_large_is_replaced(pool, monkeypatch):
    monkeypatch.setattr(pool_module, "REST_SECONDS", 0.1)
    monkeypatch.setattr(pool_module, "BLOATED_BYTES", MB)
    worker = run(pool, functions.pid)
    eventually(lambda: gone(worker))
    assert run(pool, functions.pid) != worker


def test_a_quiet_pool_keeps_one_worker_and_hires_again(open_pool, monkeypatch, tmp_path_factory):
    pool = open_pool(2)

    def two_at_once():
        folder = tmp_path_factory.mktemp("calls")
        calls = [submit(pool, Call(functions.hold, (folder,))) for _ in range(2)]
        eventually(lambda: len(functions.signed_in(folder)) == 2)
        (folder / "go").touch()
        return {call.result() for call in calls}

    workers = two_at_once()
    monkeypatch.setattr(pool_module, "QUIET_SECONDS", 0)
    monkeypatch.setattr(pool_module, "_SPARE_SECONDS", 0)
    eventually(lambda: any(map(gone, workers)))
    assert len(two_at_once() & workers) == 1


def test_the_queue_is_bounded_and_closing_fails_what_is_in_it(pool, tmp_path):
    running = fill_quick_lane(pool, tmp_path)
    waiting = [quick(pool, functions.nothing) for _ in range(MOST_WAITING - len(running))]
    with pytest.raises(QueueFull):
        quick(pool, functions.nothing)
    assert quick(pool, functions.echo, 1, small=True).result(60) == 1
    pool.abandon(waiting.pop())
    waiting.append(quick(pool, functions.nothing))
    pool.close()
    assert all(map(gone, functions.signed_in(tmp_path)))
    assert all(isinstance(future.exception(), Unavailable) for future in [*running, *waiting])
    with pytest.raises(Unavailable):
        submit(pool, Call(functions.nothing), 60)


UNGUARDED_SCRIPT = """
import sys
from marginline.settings import Settings
from marginline.worker.calls import Call
from marginline.worker.pending import Lane, PendingCall
from marginline.worker.pool import Pool
from tests.worker import functions
pool = Pool(1, Settings(), Call(functions.nothing), Call(functions.nothing))
pool.submit(PendingCall(Call(functions.hold_the_gil, (sys.argv[1],)), Lane.JOB))
sys.stdin.read()
"""


@pytest.mark.parametrize("killed", [False, True])
def test_no_worker_outlives_its_parent(tmp_path, killed):
    command = [sys.executable, "-W", "error", "-c", UNGUARDED_SCRIPT, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as script:
        [worker] = eventually(lambda: functions.signed_in(tmp_path))
        if killed:
            script.kill()
        assert script.communicate(timeout=30)[1] == b""
    assert script.returncode == (-signal.SIGKILL if killed else 0)
    eventually(lambda: gone(worker))
