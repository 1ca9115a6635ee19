"""An event loop on virtual time, where hours pass in no time and a seed repeats a run exactly.

Threads, sockets and subprocesses cannot run under it: the clock would not wait for them.
"""

import asyncio
import itertools
import random
import selectors
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

__all__ = ["Stuck", "now", "run", "suspend"]

T = TypeVar("T")

START = datetime(2030, 1, 1, 22, tzinfo=UTC)
END_OF_TIME_S = 2**24  # beyond it, a float is too coarse for asyncio's timers to fire
MAX_HORIZON_S = END_OF_TIME_S - 3600  # leaves time to clean up
MAX_BUSY_ROUNDS = 50_000
BUSY_STEP_S = 0.01


class Stuck(Exception):
    """Everything waits and no timer is set, or the horizon has passed."""


def run(
    main: Callable[[], Coroutine[Any, Any, T]],
    *,
    seed: int = 0,
    start: datetime = START,
    horizon_s: float = MAX_HORIZON_S,
) -> T:
    """Like `asyncio.run`. The seed orders the tasks that are cancelled at the same moment."""
    with runner(seed=seed, start=start, horizon_s=horizon_s) as it:
        return it.run(main())


def runner(
    *, seed: int = 0, start: datetime = START, horizon_s: float = MAX_HORIZON_S
) -> asyncio.Runner:
    """For a test that goes step by step. Time stands still between its calls to `run`."""
    return asyncio.Runner(loop_factory=lambda: _Loop(seed, start, horizon_s))


def now() -> datetime:
    """The virtual wall clock, for `System(clock=now)`."""
    loop = _running_loop()
    return loop.wall_start + timedelta(seconds=loop.time())


def suspend(seconds: float) -> None:
    """The machine sleeps: the wall clock jumps, and the loop's clock does not."""
    _running_loop().wall_start += timedelta(seconds=seconds)


def _running_loop() -> "_Loop":
    loop = asyncio.get_running_loop()
    assert isinstance(loop, _Loop), "this works only under actors.testing.run"
    return loop


class _Clock(selectors.SelectSelector):
    """A selector that moves the time forward instead of waiting."""

    def __init__(self, horizon_s: float) -> None:
        super().__init__()
        self.time = 0.0
        self._horizon_s: float = min(horizon_s, MAX_HORIZON_S)
        self._busy_rounds = 0

    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout is None:
            raise Stuck("every task is waiting, and no timer is set")
        self._busy_rounds = 0 if timeout else self._busy_rounds + 1
        # Time must move even if a task never waits, or one that polls the clock would never end.
        step_s = BUSY_STEP_S if self._busy_rounds > MAX_BUSY_ROUNDS else timeout
        if self.time + step_s > self._horizon_s:
            horizon_s, self._horizon_s = self._horizon_s, END_OF_TIME_S
            raise Stuck(f"not finished within {horizon_s:g} virtual seconds")
        self.time += step_s
        return []


class _Loop(asyncio.SelectorEventLoop):
    """anyio cancels a group's tasks in memory-address order, so their wake-ups are re-ordered."""

    def __init__(self, seed: int, start: datetime, horizon_s: float) -> None:
        self._clock = _Clock(horizon_s)
        super().__init__(self._clock)
        self.wall_start = start
        self._random = random.Random(seed)
        self._counter = itertools.count()
        self._numbers: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._cancelled: list[tuple[int, Any, Any, Any]] = []

    def time(self) -> float:
        return self._clock.time

    def create_task(self, coro: Any, **options: Any) -> Any:
        task = super().create_task(coro, **options)
        self._numbers[task] = next(self._counter)
        return task

    def call_soon(self, callback: Any, *args: Any, context: Any = None) -> Any:  # type: ignore[override]
        if args and isinstance(args[0], asyncio.Future) and args[0].cancelled():
            task = getattr(callback, "__self__", None)
            if isinstance(task, asyncio.Task):
                if not self._cancelled:
                    super().call_soon(self._wake_cancelled)
                self._cancelled.append((self._numbers[task], callback, args[0], context))
                return None
        return super().call_soon(callback, *args, context=context)

    def _wake_cancelled(self) -> None:
        woken, self._cancelled = sorted(self._cancelled, key=lambda entry: entry[0]), []
        self._random.shuffle(woken)
        for _, callback, future, context in woken:
            super().call_soon(callback, future, context=context)
