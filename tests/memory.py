"""The peak memory of a process and its children."""

import threading
from contextlib import suppress

import psutil


class PeakMemory:
    """Sampled while in the `with` block. `total` counts pages that processes share only once."""

    def __init__(self, pid, interval=0.02):
        self._root, self._interval = psutil.Process(pid), interval
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self.total = self.largest_process = 0

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _watch(self):
        while not self._done.wait(self._interval):
            with suppress(psutil.Error):
                family = [self._root, *self._root.children(recursive=True)]
                used = [process.memory_full_info() for process in family]
                self.total = max(self.total, sum(getattr(each, "pss", each.rss) for each in used))
                self.largest_process = max(self.largest_process, *(each.rss for each in used))
