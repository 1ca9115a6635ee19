"""Carries out commands. Slow ones run in their caller's task, so no actor waits on them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, cast, get_args

import anyio

from actors import AskError, Clock, Ref, System
from autodev.engines import engine
from autodev.engines.provider import Provider
from autodev.errors import AutoDevError
from autodev.events import Event
from autodev.home import Home
from autodev.host import commands as c
from autodev.host.drafts import Drafts, check_text
from autodev.host.host import FindEngine, FindRun, Host, HostMessage, Registry
from autodev.host.records import Records
from autodev.host.review import OpenReview, clean, review
from autodev.host.terms import guarded, read_terms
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
    *engine.STORED,
    *get_args(m.FromRun | m.FromParticipant | m.FromTrain),
)
HALT_PATIENCE_S = 30


class Service:
    def __init__(
        self,
        services: Services,
        host: Ref[HostMessage],
        home: Home | None,
        clock: Clock,
        open_review: OpenReview | None,
    ) -> None:
        self.host = host
        self._services = services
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
        clock: Clock,
        env: Mapping[str, str],
        home: Home | None = None,
        open_review: OpenReview | None = None,
    ) -> AsyncIterator[Self]:
        """Bring the actors to life on these ports. Unfinished runs go on where they were.

        A simulation has no home, so no file is read, and nothing to review.
        """
        services = Services(
            journal=await Journal.open(store),
            providers=providers,
            repositories=repositories,
            gateway=gateway,
            engine=lambda address: host.ask(FindEngine(address)),
            host_env=env,
        )
        async with System(clock=clock) as system:
            host: Ref[HostMessage] = system.spawn(partial(Host, services), "host")
            yield cls(services, host, home, clock, open_review)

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
            raise StoreError(str(fault))
        actor = await self.host.ask(FindRun(run))
        await actor.ask(message)
        if isinstance(message, m.Pause | m.Stop):
            with anyio.move_on_after(HALT_PATIENCE_S):
                await self._records.until_rest(run)
        return await self._records.status(run)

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
