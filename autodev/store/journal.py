"""Commits steps, then delivers their letters and announces their events."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import Any, Self, TypeVar

from actors import Ref
from autodev.codec import encode
from autodev.events import Event, EventData
from autodev.store.port import Commit, DurableMessage, Store
from autodev.store.step import Step

S = TypeVar("S")

PAGE = 500


class Journal:
    def __init__(self, store: Store, letters: list[DurableMessage[object]], seq: int) -> None:
        self.store = store
        self.seq = seq
        """The last event that was committed."""
        self.faults: dict[str, Exception] = {}
        """What holds actors up so badly that they cannot even record it, by address."""
        self.changed = asyncio.Event()
        """Set at the next commit, and then replaced."""
        self._numbered_seq = seq
        self._letter_id = letters[-1].id if letters else 0
        self._unsettled = {letter.id: letter for letter in letters}
        self._states: dict[str, object] = {}
        self._routes: dict[str, Ref[Any]] = {}
        self._subscribers: dict[str, list[str]] = {}

    @classmethod
    async def open(cls, store: Store) -> Self:
        return cls(store, await store.letters(), await store.last_seq())

    async def state(self, address: str, kind: type[S]) -> S | None:
        """What the actor last committed. Reading it costs the actor nothing."""
        if address not in self._states:
            self._states.setdefault(address, await self.store.state(address))
        state = self._states[address]
        assert state is None or isinstance(state, kind)
        return state

    async def events(self, run: str | None, after: int) -> AsyncIterator[Event]:
        """Those committed so far: the run's with the machine's, or with no run everybody's."""
        while True:
            page = await self.store.events(after, run, PAGE)
            for event in page:
                yield event
            if len(page) < PAGE:
                return
            after = page[-1].seq

    def subscribe(self, address: str, events: Iterable[type[EventData]]) -> None:
        """These events also go to the address, as letters, in the commit that records them."""
        for event in events:
            self._subscribers.setdefault(event.event, []).append(address)

    def attach(self, address: str, ref: Ref[Any]) -> list[DurableMessage[Any]]:
        """Route the address's letters to `ref` from now on, and return those that wait."""
        self._routes[address] = ref
        return [letter for letter in self._unsettled.values() if letter.to == address]

    def detach(self, address: str) -> None:
        self._routes.pop(address, None)

    def is_unsettled(self, letter: DurableMessage[object]) -> bool:
        return letter.id in self._unsettled

    def announce(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()

    async def commit(
        self, address: str, step: Step[Any], handled: DurableMessage[object] | None
    ) -> None:
        commit = self._number(address, step, handled)
        await self.store.write(commit)
        self._states.update(commit.states)
        for settled in commit.settled:
            self._unsettled.pop(settled, None)
        for letter in commit.sent:
            self._unsettled[letter.id] = letter
            if ref := self._routes.get(letter.to):
                ref.tell(letter)
        if commit.events:
            self.seq = commit.events[-1].seq
            self.announce()

    def _number(
        self, address: str, step: Step[Any], handled: DurableMessage[object] | None
    ) -> Commit:
        events = [
            Event(seq, step.now, data.event, run, encode(data))
            for seq, (data, run) in enumerate(step.events, self._numbered_seq + 1)
        ]
        copies = [(to, event) for event in events for to in self._subscribers.get(event.event, ())]
        sent = [
            DurableMessage(number, to, message)
            for number, (to, message) in enumerate((*step.outbox, *copies), self._letter_id + 1)
        ]
        self._numbered_seq += len(events)
        self._letter_id += len(sent)
        withdrawn_from = self._unsettled.values() if step.withdrawn_from else ()
        settled = [letter.id for letter in withdrawn_from if letter.to in step.withdrawn_from]
        if handled:
            settled.append(handled.id)
        return Commit({address: step.state, **step.created}, events, sent, settled)
