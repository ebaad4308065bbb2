"""Which call runs next. Each lane has room of its own, so that none waits for another's calls."""

from collections import Counter
from collections.abc import Iterator, Mapping

from marginline.errors import QueueFull
from marginline.worker.pending import Lane, PendingCall

MOST_WAITING = 256


class Lanes:
    """The unfinished calls of a pool, which holds the lock."""

    def __init__(self, room: Mapping[Lane, int]) -> None:
        self._room = room
        self.waiting: list[PendingCall] = []  # oldest first
        self.running: set[PendingCall] = set()

    def __iter__(self) -> Iterator[PendingCall]:
        return iter([*self.running, *self.waiting])

    def add(self, pending: PendingCall) -> None:
        # The calls of jobs are bounded by the jobs that run.
        if pending.home is Lane.QUICK and self.count(pending.lane) >= MOST_WAITING:
            raise QueueFull(f"{MOST_WAITING} requests are waiting for a worker. Try again soon.")
        self.waiting.append(pending)

    def remove(self, pending: PendingCall) -> None:
        self.running.discard(pending)
        if pending in self.waiting:
            self.waiting.remove(pending)

    def begin(self, pending: PendingCall) -> None:
        self.waiting.remove(pending)
        self.running.add(pending)

    def put_back(self, pending: PendingCall) -> None:
        self.running.discard(pending)
        self.waiting.insert(0, pending)

    def next_calls(self) -> list[PendingCall]:
        """The oldest waiting call of each lane that has room, the small lane's first."""
        taken = Counter(pending.lane for pending in self.running)
        oldest = {pending.lane: pending for pending in reversed(self.waiting)}
        return [oldest[lane] for lane in Lane if lane in oldest and taken[lane] < self._room[lane]]

    def count(self, lane: Lane) -> int:
        return sum(pending.lane is lane for pending in self)

    def has_room(self, lane: Lane) -> bool:
        return self.count(lane) < self._room[lane]

    def large_at_once(self) -> int:
        """How many workers the calls outside the small lane can use now."""
        return sum(min(self.count(lane), self._room[lane]) for lane in (Lane.QUICK, Lane.JOB))
