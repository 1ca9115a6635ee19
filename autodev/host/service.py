"""Carries out commands. Slow ones run in their caller's task, so no actor waits on them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, cast, get_args

import anyio

from actors import AskError, Clock, Ref, System
from autodev.desk import desk
from autodev.engines import engine
from autodev.engines.provider import Provider
from autodev.errors import AutoDevError, BadInput
from autodev.events import Event
from autodev.home import Home
from autodev.host import commands as c
from autodev.host import inbox, restoring
from autodev.host.drafts import Drafts, check_text
from autodev.host.host import (
    FindDesk,
    FindEngine,
    FindNotifier,
    FindRun,
    Host,
    HostMessage,
    Registry,
)
from autodev.host.records import Records
from autodev.host.review import OpenReview, clean, review
from autodev.host.terms import guarded, read_terms
from autodev.machine import announcements, notifier, suspender
from autodev.machine.notifier import Notices
from autodev.machine.ports import Machine
from autodev.machine.suspender import Activity
from autodev.runs import messages as m
from autodev.runs.board import MAX_POST_CHARS
from autodev.runs.participant import ParticipantState
from autodev.runs.repository import Repositories
from autodev.runs.services import Gateway, Services
from autodev.runs.state import RunState
from autodev.runs.train import TrainState
from autodev.store.journal import Journal
from autodev.store.port import Store, StoreError

R = TypeVar("R")

STORED: tuple[type, ...] = (
    *(Registry, RunState, ParticipantState, TrainState),
    *(Notices, Activity, Event),
    *engine.STORED,
    *desk.STORED,
    *get_args(m.FromRun | m.FromParticipant | m.FromTrain),
)
HALT_PATIENCE_S = 30


class Service:
    def __init__(
        self,
        services: Services,
        machine: Machine,
        host: Ref[HostMessage],
        home: Home | None,
        clock: Clock,
        open_review: OpenReview | None,
    ) -> None:
        self.host = host
        self._services = services
        self._machine = machine
        self._home = home
        self._open_review = open_review
        self._records = Records(services.journal, clock)
        self._drafts = Drafts(services, host, self._records, home, clock)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        *,
        store: Store,
        providers: Mapping[str, Provider],
        repositories: Repositories,
        gateway: Gateway,
        machine: Machine,
        clock: Clock,
        env: Mapping[str, str],
        home: Home | None = None,
        open_review: OpenReview | None = None,
    ) -> AsyncIterator[Self]:
        """Bring the actors to life on these ports. Unfinished runs go on where they were.

        A simulation has no home, so no file is read, and nothing to review.
        """
        journal = await Journal.open(store)
        journal.subscribe(notifier.NOTIFIER, announcements.EVENTS)
        journal.subscribe(suspender.SUSPENDER, suspender.EVENTS)
        services = Services(
            journal=journal,
            providers=providers,
            repositories=repositories,
            gateway=gateway,
            engine=lambda address: host.ask(FindEngine(address)),
            desk=lambda: host.ask(FindDesk()),
            host_env=env,
        )
        async with System(clock=clock) as system:
            host: Ref[HostMessage] = system.spawn(partial(Host, services, machine), "host")
            yield cls(services, machine, host, home, clock, open_review)

    async def execute(self, command: c.Command[R]) -> R:
        try:
            return cast(R, await self._carry_out(command))
        except AskError as error:
            raise AutoDevError(f"AutoDev could not do that: {error}.") from error

    def events(self, run: str | None, after: int, *, follow: bool) -> AsyncIterator[Event]:
        return self._records.events(run, after, follow=follow)

    async def _carry_out(self, command: c.Command[Any]) -> object:
        records, drafts = self._records, self._drafts
        match command:
            case c.Draft():
                return await drafts.draft(command)
            case c.SetUp(draft):
                return await drafts.set_up(draft)
            case c.Verify(draft):
                return await drafts.verify(draft)
            case c.Discard(draft):
                await drafts.discard(draft)
                return None
            case c.Begin(draft):
                return await records.status(await drafts.begin(draft))
            case c.Latest(project):
                return await records.status(await records.latest(await self._root(project)))
            case c.Overview():
                latest = (await records.registry()).latest
                return [await records.status(run) for run in latest.values()]
            case c.Look(run):
                return await records.status(run)
            case c.Resume(run, given):
                return await self._steer(run, m.Resume(await self._renewal(run, given, False)))
            case c.Say(run, text, given):
                check_text("message", text, MAX_POST_CHARS)
                return await self._steer(run, m.Say(text, await self._renewal(run, given, True)))
            case c.Pause(run):
                return await self._steer(run, m.Pause())
            case c.Stop(run):
                return await self._steer(run, m.Stop())
            case c.Inbox(project):
                found = await inbox.open_waits(
                    self._services, await self._root(project) if project else None
                )
                return [await inbox.with_diff(self._services, records, wait) for wait in found]
            case c.Answer():
                return await self._answer(command)
            case c.Checkpoints(run):
                return await restoring.checkpoints(records, run)
            case c.Restore(run, number):
                return await self._restore(run, number)
            case c.Claim(id):
                return await (await self.host.ask(FindNotifier())).ask(notifier.Claim(id))
            case c.Release(id):
                await (await self.host.ask(FindNotifier())).ask(notifier.Release(id))
                return None
            case c.NotifyTest(project):
                actor = await self.host.ask(FindNotifier())
                await notifier.send_test(self._machine, actor, project)
                return None
            case c.Diff() | c.Apply() | c.Replay() | c.Unlanded() if self._open_review:
                return await review(self._open_review, await records.run(command.run), command)
            case c.Clean(project, force) if self._open_review:
                runs = await records.runs_of(await self._root(project))
                return await clean(self._open_review, runs, force=force)
        raise TypeError(f"this host cannot carry out {command!r}")

    async def _root(self, project: str) -> Path:
        return await self._services.repositories.root(Path(project))

    async def _steer(self, run: str, message: m.Resume | m.Say | m.Pause | m.Stop) -> object:
        await self._records.run(run)
        if isinstance(fault := self._records.fault(run), StoreError):
            raise StoreError(f"{fault} Until it can, only `autodev server stop` ends the agents.")
        actor = await self.host.ask(FindRun(run))
        await actor.ask(message)
        if isinstance(message, m.Pause | m.Stop):
            with anyio.move_on_after(HALT_PATIENCE_S):
                await self._records.until_rest(run)
        return await self._records.status(run)

    async def _answer(self, answer: c.Answer) -> object:
        if len(answer.text) > MAX_POST_CHARS:
            raise BadInput(f"An answer holds at most {MAX_POST_CHARS:,} characters.")
        id = answer.id
        if id is None:
            id = await inbox.only_decision(self._services, await self._root(answer.project or "."))
        wait = await (await self._services.desk()).ask(desk.Answer(id, answer.verb, answer.text))
        # A completed run may have no actor, and what the caller reads next should show the answer.
        with suppress(AutoDevError, AskError):
            await (await self.host.ask(FindRun(wait.run))).ask(m.BriefMe())
        return wait

    async def _restore(self, run: str, number: int) -> int:
        """A run that is under way is paused around the restore."""
        records = self._records
        checkpoint = await restoring.find_checkpoint(records, run, number)
        if under_way := not (await records.run(run)).at_rest:
            await self._steer(run, m.Pause())
        actor, state = await self.host.ask(FindRun(run)), await records.run(run)
        if state.stopped or not state.at_rest:
            raise AutoDevError(f"Run {run} has stopped or will not pause, so nothing was restored.")
        repository = self._services.repository(state)
        try:
            return await restoring.restore(records, actor, repository, state, checkpoint)
        finally:
            await records.until_rest(run)
            if under_way:
                with suppress(AutoDevError):  # at a cap, as its status will say
                    await self._steer(run, m.Resume(None))

    async def _renewal(self, run: str, given: c.Given, keep_guards: bool) -> m.Renewal | None:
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
