"""How an actor is reached."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar, cast

from attrs import define

from actors.errors import Unanswered
from actors.mailbox import Envelope, Mailbox, Reply
from actors.timers import Timeouts

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)
M_co = TypeVar("M_co", covariant=True)
M_contra = TypeVar("M_contra", contravariant=True)


class Question(Generic[R_co]):
    """A message that is answered with an `R`."""

    __slots__ = ()

    if TYPE_CHECKING:

        def _as_message(self) -> Self: ...
        def _answer(self) -> R_co: ...


class _Askable(Protocol[M_co, R_co]):
    """Stands for "both an M and a Question[R]", which typing cannot say directly."""

    def _as_message(self) -> M_co: ...
    def _answer(self) -> R_co: ...


@define(eq=False, repr=False)
class Ref(Generic[M_contra]):
    """An actor's address. It stays valid across the actor's restarts."""

    _mailbox: Mailbox[Any]
    _deadlines: Timeouts
    _request_stop: Callable[[], None]
    _stopped: asyncio.Event

    def __repr__(self) -> str:
        return f"<Ref {self._mailbox.name}>"

    def tell(self, message: M_contra) -> None:
        """Send at most once, in order, without waiting. What cannot arrive is a dead letter."""
        self._mailbox._put(message)

    async def ask(self, question: _Askable[M_contra, R], *, timeout_s: float = 30) -> R:
        """Send and wait for the answer. A rejection or a death fails at once."""
        reply = Reply()
        self._deadlines.add(reply, timeout_s)
        try:
            self._mailbox._put(Envelope(question, reply))
            if reply.done():
                await asyncio.sleep(0)  # or a sender that retries would never let the actor run
            return cast(R, await reply)
        except Timeouts.Passed:
            raise Unanswered(f"{self!r} did not answer within {timeout_s:g} s") from None
        finally:
            self._deadlines.remove(reply)

    async def stop(self) -> None:
        """Stop the actor and its children, newest first, and wait until they are gone."""
        self._request_stop()
        await self._stopped.wait()

    async def wait_stopped(self) -> None:
        await self._stopped.wait()
