"""An actor whose every step is one transaction.

The step that handles a durable message also deletes it, so the message takes effect exactly once
however often the host dies, and no actor needs code of its own to resend or to spot a repeat.
"""

from abc import abstractmethod
from collections.abc import Awaitable, Callable
from functools import partial
from traceback import format_exc
from typing import Generic, TypeVar

import anyio
from attrs import frozen

from actors import Actor, Deliver, Died, Question, Unanswered, Verdict
from autodev import events, logs
from autodev.codec import STORED, stored
from autodev.errors import AutoDevError, StoreError, explain
from autodev.store.journal import Journal
from autodev.store.port import DurableMessage, Unreadable
from autodev.store.step import Step
from autodev.text import one_line

S = TypeVar("S")
M = TypeVar("M")
T = TypeVar("T")

WRITE_RETRY_S = 5
HANDLER_TRIES = 3
HANDLER_RETRY_S = 0.2
DELIVER = Deliver()


@stored("MessageSetAside")
@frozen
class MessageSetAside:
    """Tells a run that one of its durable messages will never be handled."""

    detail: str


class DurableActor(Actor[M | DurableMessage[M]], Generic[S, M]):
    refusals = (AutoDevError,)

    def __init__(self, journal: Journal, address: str, first: S, run: str | None = None) -> None:
        self.state = first
        self._journal = journal
        self._address = address
        self._run = run

    @abstractmethod
    async def decide(self, step: Step[S], message: M) -> object:
        """Write the message's effects into the step. The result answers an ask."""

    def mailbox_policy(self, message: M) -> Verdict:
        """Deliver, reject or shelve, given the state."""
        return DELIVER

    def reconcile(self) -> None:
        """Make timers, jobs and children match the state. It runs at the start and after a step."""

    async def started(self) -> None:
        logs.bind(run=self._run, actor=self._address)
        self.state = await self._journal.state(self._address, type(self.state)) or self.state
        self.mailbox.refill(self._journal.attach(self._address, self.ref))
        self._adopt(self.state)

    async def stopped(self) -> None:
        self._journal.detach(self._address)

    async def receive(self, message: M | DurableMessage[M]) -> object:
        """If the store fails, a question gets the error. Other messages are retried."""
        if isinstance(message, Question):
            step, answer = await self._decide(message)
            await self._commit(step, None)
            return answer
        if not isinstance(message, DurableMessage):
            step, answer = await self._patiently(partial(self._decide, message))
            await self._patiently(partial(self._commit, step, None))
            return answer
        if self._journal.is_pending(message):
            step = await self._decide_or_set_aside(message)
            await self._patiently(partial(self._commit, step, message))
        return None

    async def _decide(self, message: M) -> tuple[Step[S], object]:
        step = Step(self.state, self.now(), self._run)
        return step, await self.decide(step, message)

    async def _decide_or_set_aside(self, durable: DurableMessage[M]) -> Step[S]:
        """A crash would only bring the same message back, at this start and at every later one."""
        message = durable.message
        if isinstance(message, Unreadable):
            return self._set_aside(durable, message.tag, message.cause)
        for _ in range(HANDLER_TRIES):
            try:
                step, _ = await self._patiently(partial(self._decide, message))
                return step
            except Died:
                raise  # another actor's failure, or the host's shutdown
            except Exception as error:
                if isinstance(message, MessageSetAside):
                    raise  # the run cannot even pause, so its project takes it out of service
                logs.log(logs.ERROR, "a stored message failed", traceback=format_exc())
                cause = explain(error)
            await anyio.sleep(HANDLER_RETRY_S)
        return self._set_aside(durable, STORED.tag_of[type(message)], cause)

    def _set_aside(self, durable: DurableMessage[M], tag: str, cause: str) -> Step[S]:
        # No run waits for a subscriber's copy of an event.
        about = None if isinstance(durable.message, events.Event) else durable.message
        run = self._run or getattr(about, "run", None)
        step = Step(self.state, self.now(), run, sets_aside=True)
        step.emit(
            event := events.MessageSetAside(durable.id, durable.to, tag, one_line(cause, 500))
        )
        if run:
            step.send(run, MessageSetAside(event.text))
        return step

    async def _commit(self, step: Step[S], handled: DurableMessage[M] | None) -> None:
        if handled or step.state is not self.state or step.events or step.outbox:
            await self._journal.commit(self._address, step, handled)
            self._adopt(step.state)
        else:
            self.reconcile()

    async def _patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Wait for a store that is failing, or for an actor that is itself waiting for it."""
        try:
            while True:
                try:
                    return await attempt()
                except (StoreError, Unanswered) as error:
                    self._journal.set_failure(self._address, error)
                await anyio.sleep(WRITE_RETRY_S)
        finally:
            self._journal.set_failure(self._address, None)

    def _policy(self, message: M | DurableMessage[M]) -> Verdict:
        return self.mailbox_policy(
            message.message if isinstance(message, DurableMessage) else message
        )

    def _adopt(self, state: S) -> None:
        self.state = state
        self.mailbox.set_policy(self._policy)
        self.reconcile()
