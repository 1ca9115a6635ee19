"""Two kinds of time.

The event loop's clock stops while a laptop sleeps. That suits timeouts, which should count only
time awake. A time of day needs the wall clock, for which asyncio has no timer, so one shared
timer polls it for as long as any alarm is pending.
"""

import asyncio
import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

Clock = Callable[[], datetime]
Schedule = Callable[[Callable[[], None]], Callable[[], object]]
"""Arranges a later call to its argument, and returns a function that cancels that call."""

WALL_CLOCK_POLL_S = 30


def system_clock() -> datetime:
    return datetime.now(UTC)


class Handle:
    """A timer or a job. Once it is cancelled, its message is not delivered, even if queued."""

    def __init__(self, outstanding: dict["Handle", None]) -> None:
        self.cancelled = False
        self._on_cancel: Callable[[], object] = lambda: None
        self._outstanding = outstanding
        outstanding[self] = None

    def cancel(self) -> None:
        self.cancelled = True
        self._on_cancel()
        self._release()

    def _release(self) -> None:
        self._outstanding.pop(self, None)


class Alarms:
    """Callbacks at wall-clock moments."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._pending: dict[Callable[[], None], datetime] = {}
        self._timer: asyncio.TimerHandle | None = None

    def add(self, callback: Callable[[], None], when: datetime) -> Callable[[], None]:
        """Returns a function that cancels the alarm."""
        if when.utcoffset() is None:
            raise ValueError(f"{when} has no time zone")
        # Datetimes of one zone compare by local time, and an hour repeats when summer time ends.
        self._pending[callback] = when.astimezone(UTC)
        self._check()
        return lambda: self._remove(callback)

    def _remove(self, callback: Callable[[], None]) -> None:
        if self._pending.pop(callback, None) and not self._pending:
            self._check()

    def _check(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        now = self.clock()
        while self._pending:
            callback = min(self._pending, key=self._pending.__getitem__)
            left_s = (self._pending[callback] - now).total_seconds()
            if left_s > 0:
                loop = asyncio.get_running_loop()
                self._timer = loop.call_later(min(left_s, WALL_CLOCK_POLL_S), self._check)
                return
            del self._pending[callback]
            callback()


class Timeouts:
    """Fails futures that are late. Few ever are, so one timer serves them all, for speed."""

    class Passed(Exception):
        pass

    def __init__(self) -> None:
        self._pending: dict[asyncio.Future[Any], float] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._next = math.inf

    def add(self, future: asyncio.Future[Any], timeout_s: float) -> None:
        deadline = self._pending[future] = future.get_loop().time() + timeout_s
        if deadline < self._next:
            self._set_timer(deadline)

    def remove(self, future: asyncio.Future[Any]) -> None:
        del self._pending[future]

    def close(self) -> None:
        self._set_timer(math.inf)

    def _set_timer(self, deadline: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._next = deadline
        if deadline < math.inf:
            self._timer = asyncio.get_running_loop().call_at(deadline, self._expire)

    def _expire(self) -> None:
        for future, deadline in self._pending.items():
            if deadline <= self._next and not future.done():
                future.set_exception(self.Passed())
        later = (deadline for deadline in self._pending.values() if deadline > self._next)
        self._set_timer(min(later, default=math.inf))
