"""How tuning speeds up with a second worker, locally and on Ray, and what a task costs."""

import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import numpy as np

from benchmarks.harness import curved, duration, header, marginline, row, timed
from marginline import Settings
from marginline.worker.calls import Call, Kept
from marginline.worker.cluster import Cluster
from marginline.worker.pending import Lane, PendingCall
from marginline.worker.pool import Pool
from tests.cluster.ray_cluster import RayCluster, isolated, obstacle

NOTHING = Call(os.getpid)


def local(options):
    """Tuning with local workers: RBF, 5,000 x 10, 20 candidates in 5 folds"""
    header("Work", "One worker", "Two workers", "Speed-up")
    cores = os.sched_getaffinity(0)
    two = _tuning("--workers", 2)
    _speed_up("tuning, where a lone worker may use the idle core", _tuning("--workers", 1), two)
    one_core = ["taskset", "--cpu-list", str(min(cores))]
    _speed_up("tuning, one core a worker", _tuning("--workers", 1, prefix=one_core), two)
    with closing(Pool(1, Settings(), NOTHING, NOTHING)) as pool:
        _costs(pool)


def on_ray(options):
    """The same on Ray, with nodes of one CPU on this machine"""
    if reason := obstacle():
        print(f"Not run: {reason}.")
    else:
        subprocess.run(isolated([sys.executable, "-m", __name__]), check=True)


def _in_the_namespace():
    header("Work", "One node", "Two nodes", "Speed-up")
    seconds = []
    for nodes in (1, 2):
        with RayCluster(nodes) as cluster:
            seconds.append(_tuning(env=cluster.environment))
    _speed_up("tuning", *seconds)
    with RayCluster(2) as cluster:
        os.environ.update(cluster.environment)
        with closing(Cluster(Settings(), NOTHING)) as engine:
            engine.start()
            while engine.width < 2:
                time.sleep(0.1)
            _costs(engine)


def _tuning(*arguments, **options):
    with marginline(*arguments, **options) as server:
        body = {"dataset": server.http.dataset(*curved(5000, 10, 0)), "kernel": "rbf"}
        server.http.post("/svm/tune", body | {"C": 1, "gamma": "scale"})  # warms every worker
        return timed(partial(server.http.post, "/svm/tune", body), budget=20, most=3)[0]


def _speed_up(work, one, two):
    row(work, duration(one), duration(two), f"{one / two:.2f}x")


def _costs(engine):
    def run(call):
        pending = PendingCall(call, Lane.JOB)
        engine.submit(pending)
        return pending.result()

    run(NOTHING)
    row(
        "an empty task, there and back", "", duration(timed(partial(run, NOTHING), budget=3)[0]), ""
    )
    blob, ids = np.ones(10**8, np.uint8).data, iter(range(100))
    send = timed(
        lambda: run(Call(bool, (Kept(str(next(ids)), lambda: blob, len),))), budget=5, most=3
    )
    row("a first task on 100 MB of data", "", duration(send[0]), "")


if __name__ == "__main__":
    _in_the_namespace()
