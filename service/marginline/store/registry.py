"""The models in memory: those last used, up to a number of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from marginline.model import Model
from marginline.numerics.arrays import Buffer

_MOST_NAMES = 10_000


class Loaded(NamedTuple):
    id: str
    model: Model
    blob: Buffer

    @property
    def footprint(self) -> int:
        """The blob, as much again for what is derived from it, and the Python objects."""
        return 2 * len(self.blob) + 16_384


class Registry:
    def __init__(self, max_bytes: int) -> None:
        self.changes = 0  # counted, so that what was read before one is not remembered after it
        self._last_deletion = 0
        self._max_bytes = max_bytes
        self._bytes = 0
        self._models: OrderedDict[str, Loaded] = OrderedDict()
        self._named: dict[str, str] = {}  # name -> id
        self._lock = threading.Lock()

    def get(self, id_or_name: str) -> Loaded | None:
        """Takes no lock: each step is atomic, and losing a race is only a miss."""
        id = self._named.get(id_or_name, id_or_name)
        try:
            self._models.move_to_end(id)
            return self._models[id]
        except KeyError:
            return None

    def put(self, id_or_name: str, loaded: Loaded, read_at: int) -> None:
        with self._lock:
            if read_at < self._last_deletion:
                return
            if loaded.id not in self._models:
                self._bytes += loaded.footprint
                while self._models and self._bytes > self._max_bytes:
                    self._bytes -= self._models.popitem(last=False)[1].footprint
                self._models[loaded.id] = loaded
            if id_or_name != loaded.id and read_at == self.changes:
                if len(self._named) >= _MOST_NAMES:
                    self._named.clear()
                self._named[id_or_name] = loaded.id

    def forget_names(self, deleted: Iterable[str] = ()) -> None:
        """Names may now mean other models, and the `deleted` ones are gone."""
        with self._lock:
            self._named.clear()
            self.changes += 1
            for id in deleted:
                self._last_deletion = self.changes
                if loaded := self._models.pop(id, None):
                    self._bytes -= loaded.footprint

    def clear(self) -> None:
        with self._lock:
            self._named.clear()
            self._models.clear()
            self._bytes = 0
            self._last_deletion = self.changes = self.changes + 1
