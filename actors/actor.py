"""The class that you subclass."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from actors.mailbox import Mailbox, Reply
from actors.policy import Reject, Shelve
from actors.ref import Ref
from actors.supervision import Restarts
from actors.timers import Alarms, Handle, Schedule

M = TypeVar("M")
N = TypeVar("N")

DEFAULT_CAPACITY = 10_000
DEFAULT_RESTARTS = Restarts()


class Runtime(Protocol):
    """What a running actor needs of `runtime.py`, which imports this module."""

    alarms: Alarms

    def spawn(self, factory: Any, name: str, restarts: Restarts, capacity: int) -> Ref[Any]: ...
    def start_job(self, work: Callable[[], Awaitable[Any]]) -> Handle: ...
    def set_timer(self, message: Any, schedule: Schedule) -> Handle: ...
    def defer_reply(self) -> Reply: ...


class Actor(Generic[M]):
    """Handles one message at a time. Keep handlers short, and give slow work to `start_job`.

    A crash discards the instance, with its timers, jobs, children and policy, and the message
    that caused it. A new instance takes over the mailbox. Use nothing here in `__init__`.
    """

    refusals: ClassVar[tuple[type[Exception], ...]] = ()
    """Exceptions that `receive` may raise to the asker without crashing the actor.

    A message that was told has no asker, so refusing it is a crash like any other.
    """

    ref: Ref[M]
    mailbox: Mailbox[M]
    _runtime: Runtime

    @abstractmethod
    async def receive(self, message: M) -> object:
        """Handle a message. What this returns answers an ask."""

    async def started(self) -> None:
        """Runs before the first message, and again after each restart."""

    async def stopped(self) -> None:
        """Runs after a stop or a crash, once its children and jobs have ended."""

    async def turned_away(self, message: M, verdict: Reject | Shelve) -> None:
        """Called when a message is rejected, before its sender is told, or is first shelved.

        It is not called for a message that found the queue full, since that one never arrived.
        """

    def child_failed(self, child: Ref[Any], error: Exception) -> None:
        """A child crashed too often and is gone. Raising, as here, crashes this actor too."""
        raise error

    def now(self) -> datetime:
        return self._runtime.alarms.clock()

    def spawn(
        self,
        factory: Callable[[], "Actor[N]"],
        name: str,
        *,
        restarts: Restarts = DEFAULT_RESTARTS,
        capacity: int = DEFAULT_CAPACITY,
    ) -> Ref[N]:
        return self._runtime.spawn(factory, f"{self.mailbox.name}/{name}", restarts, capacity)

    def start_job(self, work: Callable[[], Awaitable[M | None]]) -> Handle:
        """Run `work` beside the handlers and receive its result. An exception is a crash."""
        return self._runtime.start_job(work)

    def tell_after(self, delay_s: float, message: M) -> Handle:
        """Receive `message` after this delay, not counting time that the machine sleeps."""
        loop = asyncio.get_running_loop()
        return self._runtime.set_timer(message, lambda send: loop.call_later(delay_s, send).cancel)

    def tell_at(self, when: datetime, message: M) -> Handle:
        """Receive `message` at this time, or within 30 seconds of waking if it passed in sleep."""
        alarms = self._runtime.alarms
        return self._runtime.set_timer(message, lambda send: alarms.add(send, when))

    def reply_later(self) -> Reply:
        """Answer the current message later, through the result. `receive`'s value is ignored."""
        return self._runtime.defer_reply()
