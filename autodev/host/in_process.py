"""Carries out commands. Slow ones run in their caller's task, so no actor waits on them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from actors import AskError, Clock, Ref, System
from autodev.desk import desk
from autodev.engines.provider import Provider
from autodev.errors import AutoDevError
from autodev.events import SWITCHES, Event
from autodev.home import Home
from autodev.host import boss, inbox, restoring, settings
from autodev.host import commands as c
from autodev.host.drafts import Drafts
from autodev.host.history import History
from autodev.host.host import (
    FindAccount,
    FindDesk,
    FindNotifier,
    Host,
    HostMessage,
)
from autodev.host.login import browser_login
from autodev.host.night_commands import NightCommand, NightCommands
from autodev.host.review import OpenReview, clean, review
from autodev.host.run_commands import RunCommands
from autodev.machine import announcements, notifier, suspender
from autodev.machine.ports import Machine
from autodev.machine.suspender import SuspenderState
from autodev.night import wiring
from autodev.processes.launcher import Launcher, NoLauncher
from autodev.runs import messages as m
from autodev.runs.repository import Repositories
from autodev.runs.services import Services, ToolGatewayPort
from autodev.runs.state import PUBLISH_PROBLEM
from autodev.store.journal import Journal
from autodev.store.port import Store

R = TypeVar("R")


class InProcessHost:
    def __init__(
        self,
        services: Services,
        machine: Machine,
        host: Ref[HostMessage],
        home: Home | None,
        clock: Clock,
        open_review: OpenReview | None,
    ) -> None:
        self._host = host
        self._services = services
        self._machine = machine
        self._home = home
        self._open_review = open_review
        self._history = History(services.journal, clock)
        self._drafts = Drafts(services, host, self._history, home, clock)
        self._run_commands = RunCommands(services, host, self._history, home)
        self._night_commands = NightCommands(services, host, home, clock)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        *,
        store: Store,
        providers: Mapping[str, Provider],
        repositories: Repositories,
        gateway: ToolGatewayPort,
        machine: Machine,
        clock: Clock,
        env: Mapping[str, str],
        launcher: Launcher | None = None,
        home: Home | None = None,
        open_review: OpenReview | None = None,
    ) -> AsyncIterator[Self]:
        """Bring the actors to life on these ports. Unfinished runs go on where they were.

        A simulation has no home, so no file is read, and nothing to review.
        """
        journal = await Journal.open(store)
        journal.subscribe(desk.DESK, SWITCHES)
        journal.subscribe(notifier.NOTIFIER, announcements.EVENTS)
        journal.subscribe(suspender.SUSPENDER, suspender.EVENTS)
        wiring.subscribe(journal)
        services = Services(
            journal=journal,
            providers=providers,
            repositories=repositories,
            launcher=launcher or NoLauncher(),
            gateway=gateway,
            engine=lambda address: host.ask(FindAccount(address)),
            desk=lambda: host.ask(FindDesk()),
            host_env=env,
            profiles=home.profiles if home else Path(),
        )
        async with System(clock=clock) as system:
            towers = home.towers if home else Path()
            first = partial(Host, services, machine, History(journal, clock), towers)
            host: Ref[HostMessage] = system.spawn(first, "host")
            yield cls(services, machine, host, home, clock, open_review)

    async def execute(self, command: c.Command[R]) -> R:
        try:
            return cast(R, await self._carry_out(command))
        except AskError as error:
            raise AutoDevError(f"AutoDev could not do that: {error}.") from error

    def events(self, run: str | None, after: int, *, follow: bool) -> AsyncIterator[Event]:
        return self._history.events(run, after, follow=follow)

    @property
    def seq(self) -> int:
        return self._services.journal.seq

    async def wait_stopped(self) -> None:
        await self._host.wait_stopped()

    async def has_duties(self) -> bool:
        """Whether anything may yet happen without a command from the user."""
        journal, runs = self._services.journal, await self._history.latest_runs()
        activity = await journal.state(suspender.SUSPENDER, SuspenderState) or SuspenderState()
        return (
            any(not run.at_rest or PUBLISH_PROBLEM in run.troubles for run in runs)
            or bool(activity.active or activity.ending)
            or (await self.execute(c.GetAutoMode())).mode != "off"
        )

    def activity(self) -> dict[str, dict[str, str]]:
        """What each turn last said that it is doing, by run and participant."""
        found: dict[str, dict[str, str]] = {}
        for (run, name), doing in self._services.doing.items():
            found.setdefault(run, {})[name] = doing()
        return found

    async def _carry_out(self, command: c.Command[Any]) -> object:
        history, drafts, run_commands = self._history, self._drafts, self._run_commands
        match command:
            case c.CreateDraft():
                return await drafts.draft(command)
            case c.SetUpDraft(draft):
                return await drafts.set_up(draft)
            case c.CheckDraft(draft):
                return await drafts.verify(draft)
            case c.DiscardDraft(draft):
                await drafts.discard(draft)
                return None
            case c.StartDraft(draft):
                return await history.status(await drafts.begin(draft))
            case c.GetCurrentRun(project):
                return await history.status(await history.latest(await self._root(project)))
            case c.Overview():
                return [await history.status(run.id) for run in await history.latest_runs()]
            case c.GetStatus(run):
                return await history.status(run)
            case c.Resume(run, given):
                return await run_commands.resume(run, given)
            case c.Say(run, text, given):
                return await run_commands.say(run, text, given)
            case c.Pause(run):
                return await run_commands.halt(run, m.Pause())
            case c.Stop(run):
                return await run_commands.halt(run, m.Stop())
            case c.ListWaits(project):
                found = await inbox.open_waits(
                    self._services, await self._root(project) if project else None
                )
                return [await inbox.with_diff(self._services, history, wait) for wait in found]
            case c.Answer():
                return await inbox.answer(self._services, self._host, command)
            case c.ListCheckpoints(run):
                return await restoring.checkpoints(history, run)
            case c.Restore(run, number):
                return await run_commands.restore(run, number)
            case c.ClaimNotification(id):
                return await (await self._host.ask(FindNotifier())).ask(
                    notifier.ClaimNotification(id)
                )
            case c.ReleaseNotification(id):
                await (await self._host.ask(FindNotifier())).ask(notifier.ReleaseNotification(id))
                return None
            case c.NotifyTest(project):
                actor = await self._host.ask(FindNotifier())
                await notifier.send_test(self._machine, actor, project)
                return None
            case c.BrowserLogin() if self._home:
                return await browser_login(self._services, history, self._home, command)
            case c.TowerSay(text) if boss.is_command(text):
                return await boss.run_command(self, command)
            case _ if isinstance(command, NightCommand):
                return await self._night_commands.carry_out(command)
            case c.GetConfig() | c.ConfigSet() | c.ConfigUnset() if self._home:
                root = await self._root(command.project) if command.project else None
                return settings.edit_config(command, root, self._home, self._services.host_env)
            case c.GetTeam() | c.TeamAdd() | c.TeamPin() | c.TeamRemove():
                return settings.edit_team(command, await self._root(command.project))
            case c.Diff() | c.Apply() | c.ApplyToBranch() | c.ListUnlanded() if self._open_review:
                return await review(self._open_review, await history.run(command.run), command)
            case c.Clean(project, force) if self._open_review:
                runs = await history.runs_of(await self._root(project))
                return await clean(self._open_review, runs, force=force)
        raise TypeError(f"this host cannot carry out {command!r}")

    async def _root(self, project: str) -> Path:
        if project in (await self._history.registry()).latest:  # so that `status` waits for no git
            return Path(project)
        return await self._services.repositories.root(Path(project))
