"""The actor at the top: it numbers the runs, and supervises them and the shared actors."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, assert_never

from attrs import Factory, evolve, field, frozen

from actors import Question, Ref
from autodev import events
from autodev.codec import stored
from autodev.desk.desk import DESK, Desk, DeskMessage, WithdrawWaits
from autodev.desk.waits import Wait
from autodev.engines.account import Account, MayStartTurn
from autodev.errors import AutoDevError
from autodev.machine.notifier import Notifier, NotifierMessage
from autodev.machine.ports import Machine
from autodev.machine.suspender import Suspender
from autodev.night.wiring import NightActors, spawn_night_actors
from autodev.runs.lifecycle.state import PUBLISH_PROBLEM
from autodev.runs.messages import GetRunContext, RunContext
from autodev.runs.run import Run, RunMessage
from autodev.runs.services import Services
from autodev.runs.state import RunState
from autodev.runs.team.rules import match_config
from autodev.store.durable import DurableActor
from autodev.store.step import Step
from autodev.towers.services import RunReader
from autodev.towers.tower import Tower, tower_address

ADDRESS = "host"


@stored("Registry")
@frozen(kw_only=True)
class HostState:
    last_run: int = 0
    runs: Mapping[str, str] = Factory(dict)
    """Each run's project, oldest first."""
    drafts: Mapping[str, str] = Factory(dict)
    """The project of each folder that is not yet a run's. A restart clears them away."""

    @property
    def latest(self) -> dict[str, str]:
        return {project: run for run, project in self.runs.items()}


@frozen
class FindAccount(Question[Ref[MayStartTurn]]):
    address: str


@frozen
class FindDesk(Question[Ref[DeskMessage]]):
    pass


@frozen
class FindNotifier(Question[Ref[NotifierMessage]]):
    pass


@frozen
class FindNightActors(Question[NightActors]):
    pass


@frozen
class FindRun(Question[Ref[RunMessage]]):
    run: str


@frozen
class NoteDraft(Question[None]):
    folder: str
    project: str | None
    """None when the draft is gone."""


@frozen
class CreateRun(Question[str]):
    """Make a run of this state, which has yet to be given its id."""

    first: RunState
    env: Mapping[str, str] = field(repr=False)
    branches: frozenset[str]


HostMessage = (
    FindAccount | FindDesk | FindNotifier | FindNightActors | FindRun | NoteDraft | CreateRun
)


class Host(DurableActor[HostState, HostMessage]):
    def __init__(
        self, services: Services, machine: Machine, run_reader: RunReader, towers: Path
    ) -> None:
        super().__init__(services.journal, ADDRESS, HostState())
        self._services = services
        self._machine = machine
        self._lookout = run_reader
        self._towers_folder = towers
        self._towers: dict[str, Ref[Any]] = {}
        self._engines: dict[str, Ref[Any]] = {}
        self._runs: dict[str, Ref[Any]] = {}
        self._created: RunState | None = None

    async def started(self) -> None:
        await super().started()
        # The runs are younger, so they stop first, and what they say last is still heard.
        self._desk = self.spawn(partial(Desk, self._journal, self._drop_secret), "desk")
        self._notifier = self.spawn(partial(Notifier, self._journal, self._machine), "notifier")
        self.spawn(
            partial(Suspender, self._journal, self._machine, self._notifier, self._env_of),
            "suspender",
        )
        self._crew = spawn_night_actors(
            self.spawn, self._services, self._lookout, self._towers_folder
        )
        for project in self.state.latest:
            self._spawn_tower(project)
        for run in self.state.latest.values():
            state = await self._state_of(run)
            if not state.finished or PUBLISH_PROBLEM in state.lifecycle.problems:
                self._wake(state)
        for folder, project in self.state.drafts.items():
            self.start_job(partial(self._clear_away, folder, project))

    def child_failed(self, child: Ref[Any], error: Exception) -> None:
        """One run or tower that keeps crashing must not take the others down."""
        for children in (self._runs, self._towers):
            if address := next((key for key, ref in children.items() if ref is child), None):
                del children[address]
                self._journal.faults[address] = error
                self._journal.announce()
                return
        raise error

    async def decide(self, step: Step[HostState], message: HostMessage) -> object:
        match message:
            case FindAccount(address):
                if address not in self._engines:
                    factory = partial(Account, self._journal, address)
                    self._engines[address] = self.spawn(factory, address)
                return self._engines[address]
            case FindDesk():
                return self._desk
            case FindNotifier():
                return self._notifier
            case FindNightActors():
                return self._crew
            case FindRun(run):
                if (latest := self.state.latest[self.state.runs[run]]) != run:
                    raise AutoDevError(f"Run {run} is over, and {latest} has taken its place.")
                return self._wake(await self._state_of(run))
            case NoteDraft(folder, project):
                _note_draft(step, folder, project)
                return None
            case CreateRun():
                return await self._create_run(step, message)
            case _:
                assert_never(message)

    def reconcile(self) -> None:
        if self._created and self._created.id in self.state.runs:
            self._wake(self._created, self._env)
            self._spawn_tower(self._created.project)
        self._created = None

    async def _create_run(self, step: Step[HostState], message: CreateRun) -> str:
        project = message.first.project
        if earlier := self.state.latest.get(project):
            await self._retire(earlier)
            step.send(DESK, WithdrawWaits(earlier))
            step.withdrawn_from.append(earlier)
        number = self.state.last_run + 1
        while f"autodev/r{number}" in message.branches:  # another home's
            number += 1
        first = Step(evolve(message.first, id=f"r{number}", after_seq=self._journal.seq), step.now)
        match_config(first)
        run = first.state.id
        step.created[run] = self._created = first.state
        step.update(last_run=number, runs={**self.state.runs, run: project})
        _note_draft(step, first.state.folder, None)
        step.emit(events.RunStarted(project, first.state.branch), run)
        self._env = message.env
        return run

    async def _retire(self, run: str) -> None:
        refuse_second_run(await self._state_of(run))
        if actor := self._runs.pop(run, None):
            await actor.stop()
        if not (state := await self._state_of(run)).finished:  # a message has just reopened it
            self._wake(state)
            refuse_second_run(state)

    def _wake(self, state: RunState, env: Mapping[str, str] | None = None) -> Ref[Any]:
        if state.id not in self._runs:
            self._journal.faults.pop(state.id, None)
            self._runs[state.id] = self.spawn(
                partial(
                    Run,
                    self._services,
                    state,
                    dict(env or self._services.env_after_restart(state.config.path)),
                ),
                state.id,
            )
        return self._runs[state.id]

    def _spawn_tower(self, project: str) -> None:
        if (address := tower_address(project)) not in self._towers:
            self._journal.faults.pop(address, None)
            self._towers[address] = self.spawn(partial(Tower, self._crew.towers, project), address)

    async def _env_of(self, run: RunState) -> Mapping[str, str]:
        if run.id not in self._runs:
            return self._services.host_env
        context: RunContext = await self._runs[run.id].ask(GetRunContext())
        return context.commands.env

    async def _state_of(self, run: str) -> RunState:
        state = await self._journal.state(run, RunState)
        assert state
        return state

    async def _drop_secret(self, wait: Wait, value: str) -> None:
        assert wait.destination and wait.key
        repository = self._services.repository(await self._state_of(wait.run))
        await repository.drop_secret(wait.destination, wait.key, value)

    async def _clear_away(self, folder: str, project: str) -> None:
        with suppress(AutoDevError, OSError):  # the next restart will try again
            await self._services.repositories.open(Path(project), Path(folder)).discard()
            await self.ref.ask(NoteDraft(folder, None))


def refuse_second_run(latest: RunState) -> None:
    if not latest.finished:
        raise AutoDevError(
            f"Run {latest.id} is not finished; go on with it (`autodev start`), add to its goal "
            "(`autodev say`), or end it first (`autodev stop`)."
        )


def _note_draft(step: Step[HostState], folder: str, project: str | None) -> None:
    others = {key: value for key, value in step.state.drafts.items() if key != folder}
    step.update(drafts={**others, folder: project} if project else others)
