"""The commands that change a run's course, and wait until it has taken the new one."""

from contextlib import suppress
from pathlib import Path

import anyio

from actors import Ref
from autodev.errors import AutoDevError
from autodev.home import Home
from autodev.host import restoring
from autodev.host.commands import RunOverrides
from autodev.host.history import History
from autodev.host.host import FindRun, HostMessage
from autodev.host.run_config import read_run_config, with_lost_limits
from autodev.host.texts import check_text
from autodev.runs import messages as m
from autodev.runs.board.state import MAX_POST_CHARS
from autodev.runs.run import RunMessage
from autodev.runs.services import Services
from autodev.runs.status import Status
from autodev.store.port import StoreError

HALT_PATIENCE_S = 30


class RunCommands:
    def __init__(
        self, services: Services, host: Ref[HostMessage], history: History, home: Home | None
    ) -> None:
        self._services = services
        self._host = host
        self._history = history
        self._home = home

    async def resume(self, run: str, given: RunOverrides) -> Status:
        renewal = await self._renewal(run, given, keep_guards=False)
        await (await self._actor(run)).ask(m.Resume(renewal))
        return await self._history.status(run)

    async def say(self, run: str, text: str, given: RunOverrides) -> Status:
        check_text("message", text, MAX_POST_CHARS)
        renewal = await self._renewal(run, given, keep_guards=True)
        await (await self._actor(run)).ask(m.Say(text, renewal))
        return await self._history.status(run)

    async def halt(self, run: str, message: m.Pause | m.Stop) -> Status:
        await (await self._actor(run)).ask(message)
        with anyio.move_on_after(HALT_PATIENCE_S):
            await self._history.until_rest(run)
        return await self._history.status(run)

    async def restore(self, run: str, number: int) -> int:
        """A run that is under way is paused around the restore."""
        history = self._history
        checkpoint = await restoring.find_checkpoint(history, run, number)
        if under_way := not (await history.run(run)).halted:
            await self.halt(run, m.Pause())
        actor, state = await self._actor(run), await history.run(run)
        if state.lifecycle.reason == "stopped" or not state.halted:
            raise AutoDevError(f"Run {run} has stopped or will not pause, so nothing was restored.")
        repository = self._services.repository(state)
        try:
            return await restoring.restore(history, actor, repository, state, checkpoint)
        finally:
            await history.until_rest(run)
            if under_way:
                with suppress(AutoDevError):  # at a cap, as its status will say
                    await actor.ask(m.Resume(None))

    async def _actor(self, run: str) -> Ref[RunMessage]:
        await self._history.run(run)
        if isinstance(fault := self._history.fault(run), StoreError):
            raise StoreError(f"{fault} Until it can, only `autodev server stop` ends the agents.")
        return await self._host.ask(FindRun(run))

    async def _renewal(
        self, run: str, given: RunOverrides, *, keep_guards: bool
    ) -> m.NewConfig | None:
        """A run that is under way keeps its terms, so the files are not even read."""
        state = await self._history.run(run)
        if not state.halt:
            return None
        env, providers = (
            given.env or (await (await self._actor(run)).ask(m.GetRunContext())).commands.env,
            self._services.providers,
        )
        terms, _ = await read_run_config(
            Path(state.project), self._home, providers, given, env, state.config
        )
        await self._services.repository(state).forget_failures()
        return m.NewConfig(with_lost_limits(terms, state.config, keep=keep_guards), env)
