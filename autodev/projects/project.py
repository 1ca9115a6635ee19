"""The actor that owns a project's runs and its tower. At most one of the runs is unfinished."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, assert_never

import anyio
from attrs import evolve, field, frozen

from actors import Question, Ref, Shelve, Verdict
from autodev import events, logs
from autodev.desk.desk import DESK, WithdrawWaits
from autodev.errors import AutoDevError, ProjectBusy
from autodev.machine.ports import MachinePorts
from autodev.projects.cleaning import clean
from autodev.projects.state import ProjectState, ProjectStep
from autodev.projects.wanted_prs import PrTried, WantedPrs
from autodev.runs.lifecycle.state import PUBLISH_PROBLEM
from autodev.runs.messages import RunEnded, project_address
from autodev.runs.run import Run, RunMessage
from autodev.runs.state import RunState
from autodev.runs.team.rules import match_config
from autodev.store.durable import DELIVER, DurableActor
from autodev.store.step import Step
from autodev.towers.services import TowerServices
from autodev.towers.tower import Tower, tower_address

REREAD_KEEP_DAYS_S = 3600


@frozen
class NextRunId(Question[str]):
    """Asks the host for an id that is unique in the home, skipping those whose branch exists."""

    branches: frozenset[str]


@frozen
class TrackDraftFolder(Question[None]):
    folder: str
    exists: bool


@frozen
class CreateRun(Question[str]):
    """Make a run of this state, and answer with the id that it is given."""

    first: RunState
    env: Mapping[str, str] = field(repr=False)
    branches: frozenset[str]
    pr: bool = False


@frozen
class WantPr(Question[None]):
    run: str
    env: Mapping[str, str] | None = field(repr=False)


@frozen
class RecordPush(Question[None]):
    run: str
    event: events.PrPushed


@frozen
class FindRun(Question[Ref[RunMessage]]):
    run: str
    to_reopen: bool = False
    """Set it to send the run anything that could reopen it."""


@frozen
class _CleanDue:
    run: str
    since: datetime


@frozen
class _Cleaned:
    due: _CleanDue
    event: events.EventData | None


_AboutPrs = WantPr | RecordPush | PrTried
ProjectMessage = (
    TrackDraftFolder | CreateRun | FindRun | RunEnded | _CleanDue | _Cleaned | _AboutPrs
)


class Project(DurableActor[ProjectState, ProjectMessage]):
    def __init__(
        self, towers: TowerServices, machine: MachinePorts, host: Ref[NextRunId], path: str
    ) -> None:
        super().__init__(towers.services.journal, project_address(path), ProjectState())
        self._towers = towers
        self._services = towers.services
        self._machine = machine
        self._host = host
        self._path = path
        self._children: dict[str, Ref[Any]] = {}
        self._envs: dict[str, dict[str, str]] = {}
        """Each run's environment, which is never stored and must outlive the run's actor."""
        self._created: tuple[RunState, Mapping[str, str]] | None = None
        self._has_clean_job = False
        self._cleaning: str | None = None
        self._prs = WantedPrs(towers, self._envs)

    async def started(self) -> None:
        logs.bind(project=self._path)
        await super().started()
        self._spawn_tower()
        await self._spawn_runs_with_work()
        for folder in self.state.drafts:
            self.start_job(partial(self._remove_draft, folder))

    def child_failed(self, child: Ref[Any], error: Exception) -> None:
        """It shows as paused by an error, until a command or a restart spawns it again."""
        address = next(address for address, ref in self._children.items() if ref is child)
        del self._children[address]
        self._journal.set_failure(address, error)

    def mailbox_policy(self, message: ProjectMessage) -> Verdict:
        wait = isinstance(message, FindRun) and message.to_reopen and message.run == self._cleaning
        return Shelve() if wait else DELIVER

    async def decide(self, step: ProjectStep, message: ProjectMessage) -> object:
        to_clean = step.state.to_clean
        match message:
            case TrackDraftFolder(folder, exists):
                _set_draft(step, folder, exists)
            case CreateRun():
                return await self._create_run(step, message)
            case FindRun(id, to_reopen):
                run = await self._state_of(id)
                if to_reopen and run.lifecycle.reason != "stopped":
                    await self._open(step, id)
                return self._spawn_run(run)
            case RunEnded(id, at):
                step.update(to_clean={**to_clean, id: at})
                self._prs.settle(step, await self._state_of(id))
            case WantPr(id, env):
                self._prs.want(step, id, env)
                self._prs.settle(step, await self._state_of(id))
            case RecordPush(id, pushed):
                step.emit(pushed, id)
            case PrTried(id, outcome):
                self._prs.forget(step, id)
                step.emit(outcome, id)
            case _CleanDue(id, since) if to_clean[id] == since:
                self._cleaning = id
                self.start_job(partial(self._clean, message))
            case _CleanDue():  # the run has been reopened since
                self._has_clean_job = False
            case _Cleaned(due, event):
                self._has_clean_job, self._cleaning = False, None
                step.update(
                    to_clean={id: at for id, at in to_clean.items() if _CleanDue(id, at) != due}
                )
                if event:
                    step.emit(event, due.run)
            case _:
                assert_never(message)
        return None

    def reconcile(self) -> None:
        if self._created and self._created[0].id in self.state.runs:
            self._spawn_tower()
            self._spawn_run(*self._created)
        self._created = None
        if self.state.to_clean and not self._has_clean_job:
            self._has_clean_job = True
            self.start_job(self._until_clean_is_due)
        for id in self._prs.newly_due(self.state):
            self.start_job(partial(self._prs.open, id))

    async def _create_run(self, step: ProjectStep, message: CreateRun) -> str:
        await self._stop_runs()
        for earlier in dict.fromkeys([self.state.last_opened, *self.state.runs[-1:]]):
            if earlier:
                step.send(DESK, WithdrawWaits(earlier))
        id = await self._host.ask(NextRunId(message.branches))
        first = Step(evolve(message.first, id=id, after_seq=self._journal.seq), step.now)
        match_config(first)
        step.created[id], self._created = first.state, (first.state, message.env)
        step.update(runs=(*self.state.runs, id), last_opened=id)
        _set_draft(step, first.state.folder, False)
        if message.pr:
            self._prs.want(step, id, None)
        step.emit(events.RunStarted(self._path, first.state.branch), id)
        return id

    async def _open(self, step: ProjectStep, id: str) -> None:
        if id != self.state.last_opened:
            await self._stop_runs(reopening=id)
            step.update(last_opened=id)
        if id in self.state.to_clean:
            step.update(to_clean={**self.state.to_clean, id: step.now})

    async def _stop_runs(self, reopening: str | None = None) -> None:
        """Stop every run's actor, so that no message on its way can reopen one. Or refuse."""
        if not (id := self.state.last_opened):
            return
        refuse_unless_finished(await self._state_of(id), reopening)
        for run in [run for run in self.state.runs if run in self._children]:
            await self._children.pop(run).stop()
        await self._spawn_runs_with_work()
        refuse_unless_finished(await self._state_of(id), reopening)  # one may have just arrived

    async def _spawn_runs_with_work(self) -> None:
        """The unfinished run, and recent ones whose branch has yet to be published."""
        for id in filter(None, (self.state.last_opened, *self.state.to_clean)):
            run = await self._state_of(id)
            if not run.finished or PUBLISH_PROBLEM in run.lifecycle.problems:
                self._spawn_run(run)

    def _spawn_run(self, run: RunState, env: Mapping[str, str] | None = None) -> Ref[Any]:
        if run.id not in self._children:
            env = env or self._services.env_after_restart(run.config.path)
            kept = self._envs.setdefault(run.id, dict(env))
            self._journal.set_failure(run.id, None)
            self._children[run.id] = self.spawn(partial(Run, self._services, run, kept), run.id)
        return self._children[run.id]

    def _spawn_tower(self) -> None:
        if (address := tower_address(self._path)) not in self._children:
            self._journal.set_failure(address, None)
            self._children[address] = self.spawn(partial(Tower, self._towers, self._path), "tower")

    async def _state_of(self, run: str) -> RunState:
        state = await self._journal.state(run, RunState)
        assert state
        return state

    async def _remove_draft(self, folder: str) -> None:
        with suppress(AutoDevError, OSError):  # the next restart will try again
            await self._services.repositories.open(Path(self._path), Path(folder)).discard()
            await self.ref.ask(TrackDraftFolder(folder, False))

    async def _until_clean_is_due(self) -> _CleanDue:
        while True:
            id, since = min(self.state.to_clean.items(), key=lambda entry: entry[1])
            keep_days = self._machine.settings(self._path, self._services.host_env).keep_days
            left_s = (keep_days - (self.now() - since) / timedelta(days=1)) * 24 * 3600
            if left_s <= 0:
                return _CleanDue(id, since)
            await anyio.sleep(min(left_s + 0.001, REREAD_KEEP_DAYS_S))

    async def _clean(self, due: _CleanDue) -> _Cleaned:
        if not (run := await self._state_of(due.run)).finished:  # it is listed again when it ends
            return _Cleaned(due, None)
        try:
            cleaned = await clean(self._services.repository(run), run)
        except (AutoDevError, OSError) as error:
            return _Cleaned(due, events.RunWarning(f"Its old worktrees were not removed. {error}"))
        return _Cleaned(due, cleaned if cleaned.removed or cleaned.kept else None)


def refuse_unless_finished(run: RunState, reopening: str | None = None) -> None:
    if not run.finished:
        refused = f", so {reopening} cannot be reopened" if reopening else ""
        raise ProjectBusy(
            f"Run {run.id} is not finished{refused}; go on with it "
            f"(`autodev start --run {run.id}`), add to its goal (`autodev say --run {run.id}`), "
            f"or end it first (`autodev stop --run {run.id}`)."
        )


def _set_draft(step: ProjectStep, folder: str, exists: bool) -> None:
    others = tuple(draft for draft in step.state.drafts if draft != folder)
    step.update(drafts=(*others, folder) if exists else others)
