"""Reading what the actors have committed. No actor is asked, so none can keep a reader waiting."""

from collections.abc import AsyncIterator
from pathlib import Path

from actors import Clock
from autodev.errors import AutoDevError, BadInput, explain
from autodev.events import Event
from autodev.host.host import ADDRESS, HostState
from autodev.runs.state import RunState
from autodev.runs.status import Status, status_of
from autodev.store.journal import Journal


class History:
    def __init__(self, journal: Journal, clock: Clock) -> None:
        self._journal = journal
        self._clock = clock

    async def registry(self) -> HostState:
        return await self._journal.state(ADDRESS, HostState) or HostState()

    async def run(self, run: str) -> RunState:
        if run not in (await self.registry()).runs:
            raise BadInput(f"There is no run {run!r}.")
        state = await self._journal.state(run, RunState)
        assert state
        return state

    async def runs(self) -> list[RunState]:
        return [await self.run(run) for run in (await self.registry()).runs]

    async def latest_runs(self) -> list[RunState]:
        return [await self.run(run) for run in (await self.registry()).latest.values()]

    async def runs_of(self, project: Path) -> list[RunState]:
        return [run for run in await self.runs() if run.project == str(project)]

    async def latest(self, project: Path) -> str:
        if run := (await self.registry()).latest.get(str(project)):
            return run
        raise AutoDevError('This project has no run yet; begin one with `autodev start "GOAL"`.')

    async def status(self, run: str) -> Status:
        state, fault = await self.run(run), self.fault(run)
        return await status_of(
            self._journal, state, explain(fault) if fault else None, self._clock()
        )

    def fault(self, run: str) -> Exception | None:
        faults = self._journal.faults.items()
        return next((fault for address, fault in faults if address.split("/")[0] == run), None)

    async def until_rest(self, run: str) -> None:
        while not await self._rests(run):
            await self._journal.changed.wait()

    async def events(self, run: str | None, after: int, *, follow: bool) -> AsyncIterator[Event]:
        if run:
            after = max(after, (await self.run(run)).after_seq)
        while True:
            # Noted before the read, so that nothing committed during it is slept through.
            last_page = not follow or (run is not None and await self._rests(run))
            changed = self._journal.changed
            async for event in self._journal.events(run, after):
                after = event.seq
                yield event
            if last_page:
                return
            await changed.wait()

    async def _rests(self, run: str) -> bool:
        return (await self.run(run)).halted or self.fault(run) is not None
