"""The commands that change a run's course, and wait until it has taken the new one."""

from contextlib import suppress
from pathlib import Path

import anyio

from actors import Ref
from autodev.errors import AutoDevError
from autodev.home import Home
from autodev.host import restoring
from autodev.host.commands import Given
from autodev.host.host import FindRun, HostMessage
from autodev.host.records import Records
from autodev.host.terms import guarded, read_terms
from autodev.host.texts import check_text
from autodev.runs import messages as m
from autodev.runs.board import MAX_POST_CHARS
from autodev.runs.run import RunMessage
from autodev.runs.services import Services
from autodev.runs.status import Status
from autodev.store.port import StoreError

HALT_PATIENCE_S = 30


class Steering:
    def __init__(
        self, services: Services, host: Ref[HostMessage], records: Records, home: Home | None
    ) -> None:
        self._services = services
        self._host = host
        self._records = records
        self._home = home

    async def resume(self, run: str, given: Given) -> Status:
        renewal = await self._renewal(run, given, keep_guards=False)
        await (await self._actor(run)).ask(m.Resume(renewal))
        return await self._records.status(run)

    async def say(self, run: str, text: str, given: Given) -> Status:
        check_text("message", text, MAX_POST_CHARS)
        renewal = await self._renewal(run, given, keep_guards=True)
        await (await self._actor(run)).ask(m.Say(text, renewal))
        return await self._records.status(run)

    async def halt(self, run: str, message: m.Pause | m.Stop) -> Status:
        await (await self._actor(run)).ask(message)
        with anyio.move_on_after(HALT_PATIENCE_S):
            await self._records.until_rest(run)
        return await self._records.status(run)

    async def restore(self, run: str, number: int) -> int:
        """A run that is under way is paused around the restore."""
        records = self._records
        checkpoint = await restoring.find_checkpoint(records, run, number)
        if under_way := not (await records.run(run)).at_rest:
            await self.halt(run, m.Pause())
        actor, state = await self._actor(run), await records.run(run)
        if state.stopped or not state.at_rest:
            raise AutoDevError(f"Run {run} has stopped or will not pause, so nothing was restored.")
        repository = self._services.repository(state)
        try:
            return await restoring.restore(records, actor, repository, state, checkpoint)
        finally:
            await records.until_rest(run)
            if under_way:
                with suppress(AutoDevError):  # at a cap, as its status will say
                    await actor.ask(m.Resume(None))

    async def _actor(self, run: str) -> Ref[RunMessage]:
        await self._records.run(run)
        if isinstance(fault := self._records.fault(run), StoreError):
            raise StoreError(f"{fault} Until it can, only `autodev server stop` ends the agents.")
        return await self._host.ask(FindRun(run))

    async def _renewal(self, run: str, given: Given, *, keep_guards: bool) -> m.Renewal | None:
        """A run that is under way keeps its terms, so the files are not even read."""
        state = await self._records.run(run)
        if not state.halt:
            return None
        env, providers = given.env or self._services.env(state), self._services.providers
        terms, _ = await read_terms(
            Path(state.project), self._home, providers, given, env, state.terms
        )
        await self._services.repository(state).forget_failures()
        return m.Renewal(guarded(terms, state.terms, keep=keep_guards), env)
