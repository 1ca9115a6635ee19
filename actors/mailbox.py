"""A bounded queue with a policy and a shelf.

The policy is applied when a message reaches the front, not when it is sent. Otherwise a message
that was queued behind a change of policy would slip through under the old one.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar, final

from attrs import define, frozen

from actors.errors import Died, Rejected
from actors.policy import Deliver, Policy
from actors.timers import Handle

M = TypeVar("M")

FULL = "the mailbox is full"
_DELIVER = Deliver()


@frozen
class DeadLetter:
    """A message that will never be handled, with no asker waiting to be told so."""

    to: str
    message: object
    why: str


class Reply(asyncio.Future[Any]):
    """Carries the answer to an asker. Only the first use counts, and only while the asker waits."""

    def send(self, value: object) -> None:
        if not self.done():
            self.set_result(value)

    def fail(self, error: Exception) -> None:
        if not self.done():
            self.set_exception(error)
            self.exception()  # or asyncio logs it as never retrieved when nobody waits


@final
@define
class Envelope(Generic[M]):
    """A message and what travels with it. A plain `tell` is queued without one, for speed."""

    message: M
    reply: Reply | None = None
    origin: Handle | None = None
    """The timer or job that sent it: cancelling that withdraws the message."""
    was_shelved: bool = False
    deferred_reply: Reply | None = None
    """What `reply_later` gave out."""

    @property
    def withdrawn(self) -> bool:
        return self.origin is not None and self.origin.cancelled

    @property
    def answered(self) -> bool:
        return self.deferred_reply is not None and self.deferred_reply.done()


def as_envelope(entry: M | Envelope[M]) -> Envelope[M]:
    return entry if type(entry) is Envelope else Envelope(entry)


def _deliver_all(message: object) -> Deliver:
    return _DELIVER


class Mailbox(Generic[M]):
    """An actor uses only `set_policy`, `shelved`, `unshelve` and `refill`."""

    def __init__(
        self, name: str, capacity: int, on_dead_letter: Callable[[DeadLetter], None]
    ) -> None:
        self.name = name
        self._capacity = capacity
        self._on_dead_letter = on_dead_letter
        self._policy: Policy[M] = _deliver_all
        self._queue: deque[M | Envelope[M]] = deque()
        self._shelf: list[Envelope[M]] = []
        self._arrival: asyncio.Future[None] | None = None
        self._closed = False

    def set_policy(self, policy: Policy[M] | None) -> None:
        """Offer the shelf again, oldest first and ahead of newer messages. None delivers all."""
        self._policy = policy or _deliver_all
        if self._shelf:
            self._queue.extendleft(reversed(self._shelf))
            self._shelf.clear()
            self._wake()

    @property
    def shelved(self) -> tuple[M, ...]:
        return tuple(envelope.message for envelope in self._shelf if not envelope.withdrawn)

    def unshelve(self, wanted: Callable[[M], bool], answer: object = None) -> M | None:
        """Take the oldest wanted message off the shelf. Its asker, if any, gets `answer`."""
        for place, envelope in enumerate(self._shelf):
            if not envelope.withdrawn and wanted(envelope.message):
                del self._shelf[place]
                if envelope.origin:
                    envelope.origin._release()
                if envelope.reply:
                    envelope.reply.send(answer)
                return envelope.message
        return None

    def refill(self, messages: Iterable[M]) -> None:
        """Offer messages from before a restart, ahead of all others.

        The shelf outlives a crash, so a message equal to one that survived is not added again.
        """
        survivors = [
            entry.message
            for entry in (*self._shelf, *self._queue)
            if type(entry) is Envelope and entry.was_shelved and not entry.withdrawn
        ]
        missing = []
        for message in messages:
            if message in survivors:
                survivors.remove(message)
            else:
                missing.append(Envelope(message, was_shelved=True))
        self._shelf[:0] = missing
        self.set_policy(self._policy)

    # The rest is for `ref.py` and `runtime.py`.

    def _put(self, entry: M | Envelope[M]) -> None:
        if self._closed:
            self._return_to_sender(as_envelope(entry), Died(f"{self.name} has stopped"))
        elif len(self._queue) >= self._capacity and as_envelope(entry).origin is None:
            self._return_to_sender(as_envelope(entry), Rejected(FULL))
        else:
            self._queue.append(entry)
            if self._arrival:
                self._wake()

    async def _next_arrival(self) -> None:
        self._arrival = asyncio.get_running_loop().create_future()
        await self._arrival

    def _shelve(self, envelope: Envelope[M]) -> bool:
        """False if there is no room."""
        if len(self._shelf) >= self._capacity:
            self._shelf = [kept for kept in self._shelf if not kept.withdrawn]
        if len(self._shelf) >= self._capacity:
            return False
        self._shelf.append(Envelope(envelope.message, envelope.reply, envelope.origin, True))
        return True

    def _return_to_sender(self, envelope: Envelope[M], error: Exception) -> None:
        if envelope.reply and not envelope.reply.done():
            envelope.reply.fail(error)
        else:
            self._on_dead_letter(DeadLetter(self.name, envelope.message, str(error)))

    def _close(self) -> None:
        self._closed = True
        self.set_policy(None)
        while self._queue:
            envelope = as_envelope(self._queue.popleft())
            if envelope.origin is None:
                self._put(envelope)

    def _wake(self) -> None:
        arrival, self._arrival = self._arrival, None
        if arrival and not arrival.done():
            arrival.set_result(None)
