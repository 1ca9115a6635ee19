"""One turn on one engine, from readying the worktree to committing what changed."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from attrs import frozen

from actors import Ref
from autodev.config.team import AUDITOR, EngineSpec
from autodev.engines.provider import (
    Conversation,
    Failed,
    Finished,
    Outcome,
    Turn,
    Unusable,
    role_of,
)
from autodev.errors import AutoDevError
from autodev.logs import INFO, log
from autodev.runs.landing.worktrees import sync_worktree
from autodev.runs.messages import RunContext, UseBoard
from autodev.runs.progress import ProgressChanged, Remark, TurnProgress, explain
from autodev.runs.repository import Worktree
from autodev.runs.services import Services
from autodev.runs.state import RunState
from autodev.runs.team import prompts
from autodev.runs.team.turn_tools import TurnTools


@frozen
class AttemptOver:
    outcome: Outcome | None
    """None if it was interrupted."""
    captured: bool = False
    car: str | None = None
    withheld: tuple[str, ...] = ()
    our_fault: bool = False


class TurnAttempt:
    """Runs as its participant's job."""

    def __init__(
        self,
        services: Services,
        run: Ref[UseBoard],
        tell: Callable[[ProgressChanged | Remark], None],
        context: RunContext,
        name: str,
        engine: EngineSpec,
        conversation: Conversation | None,
    ) -> None:
        self._blanks = services.blanks[context.run.id]
        self.progress = TurnProgress(tell, context.tooling.timeout_s, self._blanks, conversation)
        self._services = services
        self._run = context.run
        self._tooling = context.tooling
        self._repository = services.repository(context.run)
        self._name = name
        self._role = role_of(name)
        self._engine = engine
        self.tools = TurnTools(services, run, context, name, self.progress.watchdog)

    async def take(self, number: int) -> AttemptOver:
        self._services.doing[self._run.id, self._name] = self.progress.doing
        try:
            outcome = None
            with self.progress.scope:
                outcome = await self._work(number)
            return await self._conclude(outcome or self.progress.timeout)
        except Exception as error:
            log(INFO, "a turn failed on our side", run=self._run.id, exc_info=error)
            return AttemptOver(Failed(explain(error)), our_fault=True)
        finally:
            del self._services.doing[self._run.id, self._name]

    async def _work(self, number: int) -> Outcome:
        run, name = self._run, self._name
        if not (provider := self._services.providers.get(self._engine.provider)):
            return Unusable(
                "This host lacks that provider; resume the run from the app that has it."
            )
        seat, member = run.seat(name), run.members[name]
        await sync_worktree(self._repository, run, name)
        worktree = await self._repository.prepare(seat, run.head, member.landed, self._tooling)
        self._blanks.add(await self._repository.secrets())
        prompt = await self._prompt(worktree)
        access = self._services.gateway.open(
            name,
            self._role,
            self.tools.use,
            self._blanks,
            browser=run.terms.settings.computer_use_enabled,
        )
        with access as tools, closing(self.tools):
            turn = Turn(
                participant=name,
                role=self._role,
                engine=self._engine,
                prompt=prompt,
                cwd=worktree.path,
                env=tools.env(worktree.env),
                conversation=self.progress.conversation,
                progress=self.progress,
                call=tools.call,
                settings=run.terms.settings,
                folder=Path(run.folder, "turns", f"{name}-{number}"),
                git_dir=worktree.git_dir,
                pid_file=worktree.pid_file,
                blanks=self._blanks,
            )
            return await self.progress.run(provider, turn)

    async def _prompt(self, worktree: Worktree) -> str:
        if self._role == "auditor":
            changes = await self._repository.changes(self._run.base, self._run.tip)
            return prompts.for_auditor(self._run, changes)
        return prompts.for_participant(self._run, self._name, worktree)

    async def _conclude(self, outcome: Outcome | None) -> AttemptOver:
        if self._role == "auditor":
            silent = isinstance(outcome, Finished) and not self.tools.verdict
            return AttemptOver(Failed("The auditor gave no verdict.") if silent else outcome)
        if not isinstance(outcome, Finished):
            if not self.progress.reached_agent:
                return AttemptOver(outcome)
            return await save_unfinished_work(self._services, self._run, self._name, outcome)
        seat, summary = self._run.seat(self._name), self._blanks.text(outcome.summary)
        car = await self._repository.capture(seat, self._run.head, summary)
        withheld = await self._repository.withheld(seat)
        return AttemptOver(outcome, captured=True, car=car, withheld=withheld)


async def save_unfinished_work(
    services: Services, run: RunState, name: str, outcome: Outcome | None
) -> AttemptOver:
    """Commit the work in hand as a restore point, if that can be done. It does not land."""
    if run.terms.settings.checkpoints and name != AUDITOR:
        with suppress(AutoDevError, OSError):
            repository, landed = services.repository(run), run.members[name].landed
            await sync_worktree(repository, run, name)  # the host may have died before that
            car = await repository.capture(run.seat(name), run.head, "Work in hand", landed)
            return AttemptOver(outcome, captured=True, car=car)
    return AttemptOver(outcome)
