"""An actor whose every step is one transaction.

The step that handles a letter also settles it, so a letter takes effect exactly once however
often the host dies, and no actor needs code of its own to resend or to spot a repeat.
"""

from abc import abstractmethod
from typing import Generic, TypeVar

import anyio

from actors import Actor, Deliver, Question, Verdict
from autodev.errors import AutoDevError
from autodev.store.journal import Journal
from autodev.store.port import DurableMessage, StoreError
from autodev.store.step import Step

S = TypeVar("S")
M = TypeVar("M")

WRITE_RETRY_S = 5
DELIVER = Deliver()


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
        """The mailbox's policy, given the state."""
        return DELIVER

    def reconcile(self) -> None:
        """Bring timers, jobs and children into line with the state, after each step or start."""

    async def started(self) -> None:
        self.state = await self._journal.state(self._address, type(self.state)) or self.state
        self.mailbox.refill(self._journal.attach(self._address, self.ref))
        self._adopt(self.state)

    async def stopped(self) -> None:
        self._journal.detach(self._address)

    async def receive(self, message: M | DurableMessage[M]) -> object:
        """When the store fails, an asker is refused. Anything else has happened, so it waits."""
        try:
            while True:
                try:
                    return await self._step(message)
                except StoreError as error:
                    if isinstance(message, Question):
                        raise
                    self._journal.faults[self._address] = error
                    self._journal.announce()
                    await anyio.sleep(WRITE_RETRY_S)
        finally:
            self._journal.faults.pop(self._address, None)

    async def _step(self, message: M | DurableMessage[M]) -> object:
        letter = message if isinstance(message, DurableMessage) else None
        if letter and not self._journal.is_unsettled(letter):
            return None
        step = Step(self.state, self.now(), self._run)
        answer = await self.decide(step, _unwrap(message))
        if letter or step.state is not self.state or step.events or step.outbox:
            await self._journal.commit(self._address, step, letter)
            self._adopt(step.state)
        else:
            self.reconcile()
        return answer

    def _policy(self, message: M | DurableMessage[M]) -> Verdict:
        return self.mailbox_policy(_unwrap(message))

    def _adopt(self, state: S) -> None:
        self.state = state
        self.mailbox.set_policy(self._policy)
        self.reconcile()


def _unwrap(message: M | DurableMessage[M]) -> M:
    return message.message if isinstance(message, DurableMessage) else message
