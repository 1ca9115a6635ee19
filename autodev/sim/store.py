"""A store in memory, whose host can die at any commit."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import islice

from attrs import evolve

from autodev.errors import StoreError
from autodev.events import Event
from autodev.store.port import SET_ASIDE, Commit, DurableMessage


class InMemoryStore:
    def __init__(self, on_commit: Callable[[Commit], None], *, interleave: bool) -> None:
        """With `interleave`, other actors run during a write, as they do in production."""
        self.states: dict[str, object] = {}
        self.log: list[Event] = []
        self.host_died = asyncio.Event()
        self._messages: dict[int, DurableMessage[object]] = {}
        self._on_commit = on_commit
        self._interleave = interleave
        self._commits_until_kill: int | None = None
        self._lose_last = False

    def kill_host_at(self, commit: int, *, lost: bool) -> None:
        """Kill the host during the `commit`th commit from now, which is stored unless `lost`."""
        self._commits_until_kill, self._lose_last = commit, lost

    def cancel_kill(self) -> None:
        self._commits_until_kill = None

    def admit_new_host(self) -> None:
        self.host_died = asyncio.Event()

    async def write(self, commit: Commit) -> None:
        if self._interleave:
            await asyncio.sleep(0)
        if self._commits_until_kill is not None and not self.host_died.is_set():
            self._commits_until_kill -= 1
            if self._commits_until_kill == 0:
                self._commits_until_kill = None
                if not self._lose_last:
                    self._apply(commit)
                self.host_died.set()
        if self.host_died.is_set():
            # The dead host's actors still unwind, but nothing more of theirs is stored.
            raise StoreError("The host has died.")
        self._apply(commit)

    def _apply(self, commit: Commit) -> None:
        self.states.update(commit.states)
        self.log += commit.events
        for settled in commit.settled:
            self._messages.pop(settled, None)
        for kept in commit.set_aside:
            self._messages[kept] = evolve(self._messages[kept], to=SET_ASIDE)
        self._messages.update((message.id, message) for message in commit.sent)
        self._on_commit(commit)

    async def state(self, address: str) -> object | None:
        return self.states.get(address)

    async def messages(self) -> list[DurableMessage[object]]:
        return list(self._messages.values())

    async def last_seq(self) -> int:
        return self.log[-1].seq if self.log else 0

    async def events(self, after: int, run: str | None, limit: int) -> list[Event]:
        later = self.log[bisect_right(self.log, after, key=lambda event: event.seq) :]
        return list(islice((e for e in later if run is None or e.run in (run, None)), limit))

    async def events_named(self, names: Sequence[str], run: str | None) -> list[Event]:
        return [e for e in self.log if e.event in names and run in (None, e.run)]
