"""A run before it begins: the snapshot is taken, and set-up and the check can be tried on it."""

import itertools
import re
from collections.abc import Mapping
from pathlib import Path

import anyio
from attrs import field, frozen

from actors import Clock, Ref
from autodev.errors import AutoDevError, BadInput
from autodev.home import Home
from autodev.host.commands import CreateDraft, RunPlan
from autodev.host.history import History
from autodev.host.host import CreateRun, HostMessage, NoteDraft, refuse_second_run
from autodev.host.run_config import read_run_config
from autodev.host.texts import check_text
from autodev.runs.landing.state import Landing
from autodev.runs.repository import CheckResult, Repository
from autodev.runs.services import Services
from autodev.runs.state import RunState

MAX_GOAL_CHARS = 400_000
"""With the posts or the diff, a prompt must stay under the million characters that Codex takes."""


@frozen
class _Drafted:
    plan: RunPlan
    goal: str | None
    env: Mapping[str, str] = field(repr=False)
    repository: Repository


class Drafts:
    def __init__(
        self,
        services: Services,
        host: Ref[HostMessage],
        history: History,
        home: Home | None,
        clock: Clock,
    ) -> None:
        self._services = services
        self._host = host
        self._history = history
        self._home = home
        self._clock = clock
        self._drafts: dict[str, _Drafted] = {}
        self._numbers = itertools.count(1)

    async def draft(self, command: CreateDraft) -> RunPlan:
        services, given = self._services, command.given
        project = await services.repositories.root(Path(command.project))
        if command.goal is not None:
            check_text("goal", command.goal, MAX_GOAL_CHARS)
            if latest := (await self._history.registry()).latest.get(str(project)):
                refuse_second_run(await self._history.run(latest))
        env = given.env or services.host_env
        terms, unreadable = await read_run_config(
            project, self._home, services.providers, given, env
        )
        folder = self._new_folder(project)
        repository = services.repositories.open(project, Path(folder))
        await self._host.ask(NoteDraft(folder, str(project)))
        try:
            plan = RunPlan(
                draft=folder,
                project=str(project),
                terms=terms,
                unreadable=unreadable,
                snapshot=await repository.snapshot(),
                advice=await repository.advise(),
            )
        except BaseException:
            await self._remove(folder, repository)
            raise
        self._drafts[folder] = _Drafted(plan, command.goal, env, repository)
        return plan

    async def set_up(self, draft: str) -> CheckResult | None:
        it = self._find(draft)
        return await it.repository.set_up(it.plan.snapshot.commit, it.plan.terms.commands(it.env))

    async def verify(self, draft: str) -> CheckResult | None:
        it = self._find(draft)
        return await it.repository.check(it.plan.snapshot.commit, it.plan.terms.commands(it.env))

    async def discard(self, draft: str) -> None:
        if drafted := self._drafts.pop(draft, None):
            await self._remove(draft, drafted.repository)

    async def begin(self, draft: str) -> str:
        drafted = self._find(draft)
        plan = drafted.plan
        if drafted.goal is None:
            raise BadInput("This draft has no goal, so it cannot begin.")
        first = RunState(
            id="",
            project=plan.project,
            folder=draft,
            goal=drafted.goal,
            landing=Landing(base=plan.snapshot.commit, tip=plan.snapshot.commit),
            config=plan.terms,
            after_seq=0,
            as_of=self._clock(),
        )
        branches = await self._services.repositories.branches(Path(plan.project))
        # From here the folder may be a run's, and must be out of `discard`'s reach.
        self._drafts.pop(draft, None)
        try:
            return await self._host.ask(CreateRun(first, drafted.env, branches))
        except AutoDevError:
            await self._remove(draft, drafted.repository)
            raise

    def _find(self, draft: str) -> _Drafted:
        if draft not in self._drafts:
            raise AutoDevError("The host was restarted before the run began; start it again.")
        return self._drafts[draft]

    def _new_folder(self, project: Path) -> str:
        name = re.sub(r"[^\w.-]+", "-", project.name)[:40]
        stamp = f"{self._clock():%Y%m%d-%H%M%S}-{next(self._numbers)}"
        return str((self._home.work if self._home else Path()) / f"{name}-{stamp}")

    async def _remove(self, folder: str, repository: Repository) -> None:
        with anyio.CancelScope(shield=True):
            await repository.discard()
            await self._host.ask(NoteDraft(folder, None))
