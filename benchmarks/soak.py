"""A long mixed load: whether every answer is right, and whether memory levels off."""

import itertools
import sys
import threading
import time
import traceback
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from benchmarks.harness import header, marginline, row
from benchmarks.soak_visit import Visit

CLIENTS = 3
VISITS_KEPT = 3  # each client deletes what it stored this many visits ago
REST_SECONDS = 15


def mixed_load(options):
    """Mixed load from three clients, minute by minute"""
    header("Minute", "Requests", "5xx", "Wrong", "Server", "Workers")
    with marginline() as server, ThreadPoolExecutor(CLIENTS) as threads:
        outcomes, done = [], threading.Event()
        _report("start", server, outcomes)
        clients = [threads.submit(_visit_until, done, server, n, outcomes) for n in range(CLIENTS)]
        try:
            for minute in range(1, options.minutes + 1):
                time.sleep(60)
                _report(minute, server, outcomes)
        finally:
            done.set()
        for client in clients:
            client.result()
        _delete_everything(server.client)
        time.sleep(REST_SECONDS)
        _report("all deleted", server, outcomes)


def _visit_until(done, server, first_seed, outcomes):
    """`outcomes` gets the status of each answer, and "wrong" for each that fails its check."""

    def note(response):
        outcomes.append(response.status_code)
        if response.is_error:
            raise httpx.HTTPStatusError(
                response.read().decode(), request=response.request, response=response
            )

    hooks, kept = {"response": [note]}, deque()
    with httpx.Client(base_url=server.url, timeout=300, trust_env=False, event_hooks=hooks) as api:
        for seed in itertools.count(first_seed, CLIENTS):
            if done.is_set():
                return
            kept.append(visit := Visit(api, seed))
            try:
                if len(kept) > VISITS_KEPT:
                    kept.popleft().delete()
                visit.run()
            except Exception as error:
                refused = isinstance(error, httpx.HTTPStatusError)
                if not (refused and error.response.is_server_error):  # which is counted already
                    outcomes.append("wrong")
                print(f"Visit {seed}: {traceback.format_exc()}", file=sys.stderr)
            done.wait(0.2)


def _delete_everything(client):
    for collection in ("/models", "/datasets"):
        while items := client.get(collection).json()["items"]:
            for item in items:
                client.delete(f"{collection}/{item['id']}").raise_for_status()


def _report(when, server, outcomes):
    counts = Counter(outcomes.copy())
    wrong = counts.pop("wrong", 0)
    faults = sum(count for status, count in counts.items() if status >= 500)
    memory = _resident([psutil.Process(server.process.pid)]), _resident(server.workers())
    row(when, f"{counts.total():,}", faults, wrong, *memory)


def _resident(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return f"{total / 1e6:.0f} MB"
