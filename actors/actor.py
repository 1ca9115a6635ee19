"""The class that you subclass."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from actors.mailbox import Mailbox, Reply
from actors.policy import Reject, Shelve
from actors.ref import Ref
from actors.supervision import Restarts
from actors.timers import Handle

if TYPE_CHECKING:
    from actors.cell import Life

M = TypeVar("M")
N = TypeVar("N")

DEFAULT_CAPACITY = 10_000
DEFAULT_RESTARTS = Restarts()


class Actor(Generic[M]):
    """Handles one message at a time. Keep handlers short, and give slow work to `start_job`.

    A crash discards the instance, with its timers, jobs, children and policy, and the message
    that caused it. A new instance takes over the mailbox. Nothing here works before `started`.
    """

    refusals: ClassVar[tuple[type[Exception], ...]] = ()
    """Exceptions that are an answer: `receive` raises them to the asker, and does not crash.

    A message that was told has no asker, so refusing it is a crash like any other.
    """

    _life: "Life[M]"

    @abstractmethod
    async def receive(self, message: M) -> object:
        """Handle a message. What this returns answers an ask."""

    async def started(self) -> None:
        """Runs before the first message, in each life."""

    async def stopped(self) -> None:
        """Runs last in each life, when its children and jobs have ended."""

    async def turned_away(self, message: M, verdict: Reject | Shelve) -> None:
        """Hears of each rejection, before the sender does, and of each message's first shelving.

        A message that found the queue full never arrived, and is not heard of.
        """

    def child_failed(self, child: Ref[Any], error: Exception) -> None:
        """A child crashed too often and is gone. Raising, as here, crashes this actor too."""
        raise error

    @property
    def ref(self) -> Ref[M]:
        return self._life.cell.ref

    @property
    def mailbox(self) -> Mailbox[M]:
        return self._life.cell.mailbox

    def now(self) -> datetime:
        return self._life.cell.world.clock()

    def spawn(
        self,
        factory: Callable[[], "Actor[N]"],
        name: str,
        *,
        restarts: Restarts = DEFAULT_RESTARTS,
        capacity: int = DEFAULT_CAPACITY,
    ) -> Ref[N]:
        return self._life.children.spawn(factory, f"{self.mailbox.name}/{name}", restarts, capacity)

    def start_job(self, work: Callable[[], Awaitable[M | None]]) -> Handle:
        """Run `work` beside the handlers and receive its result. An exception is a crash."""
        return self._life.start_job(work)

    def tell_after(self, delay_s: float, message: M) -> Handle:
        """Receive `message` after this much time awake."""
        loop = asyncio.get_running_loop()
        return self._life.set_timer(message, lambda ring: loop.call_later(delay_s, ring).cancel)

    def tell_at(self, when: datetime, message: M) -> Handle:
        """Receive `message` at this time, or within 30 seconds of waking if it passed in sleep."""
        alarms = self._life.cell.world.alarms
        return self._life.set_timer(message, lambda ring: alarms.add(ring, when))

    def reply_later(self) -> Reply:
        """Take over the answer to the message in hand; what `receive` returns is then ignored."""
        return self._life.take_reply()
