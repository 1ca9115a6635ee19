"""One turn on one engine, from readying the worktree to committing what changed."""

import asyncio
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import anyio
from attrs import evolve, frozen

from actors import Ref
from autodev.config.team import AUDITOR, EngineSpec
from autodev.engines.provider import (
    Conversation,
    Failed,
    Finished,
    Outcome,
    Provider,
    Turn,
    Unusable,
    role_of,
)
from autodev.errors import AutoDevError
from autodev.logs import INFO, log
from autodev.runs import prompts
from autodev.runs.messages import Briefing, Cost, UseBoard
from autodev.runs.repository import Worktree
from autodev.runs.services import Services
from autodev.runs.state import RunState
from autodev.runs.turn_tools import TurnTools
from autodev.runs.watchdog import Watchdog


@frozen
class Progressed:
    """The cost or the conversation changed, and should be stored in case the host dies."""


@frozen
class Remark:
    event: str
    text: str


@frozen
class AttemptOver:
    outcome: Outcome | None
    """None if it was interrupted."""
    captured: bool = False
    car: str | None = None
    withheld: tuple[str, ...] = ()
    our_fault: bool = False


class Attempt:
    """Runs as its participant's job, and is the `Progress` that the provider reports to."""

    def __init__(
        self,
        services: Services,
        run: Ref[UseBoard],
        tell: Callable[[Progressed | Remark], None],
        briefing: Briefing,
        name: str,
        engine: EngineSpec,
        conversation: Conversation | None,
    ) -> None:
        self.conversation = conversation
        self.cost = Cost(known=True)
        self.blanks = services.blanks[briefing.run.id]
        self.reached_agent = False
        self.has_news = False
        self._services = services
        self._tell = tell
        self._run = briefing.run
        self._tooling = briefing.tooling
        self._repository = services.repository(briefing.run)
        self._name = name
        self._role = role_of(name)
        self._engine = engine
        self._scope = anyio.CancelScope()
        self._timeout: Failed | None = None
        self._doing = ""
        self._watchdog = Watchdog(self._tooling.timeout_s, self._stalled, self._time_out)
        self.tools = TurnTools(services, run, briefing.run, name, self._watchdog)

    def interrupt(self) -> None:
        self._scope.cancel()

    async def take(self, number: int) -> AttemptOver:
        try:
            outcome = None
            with self._scope:
                outcome = await self._work(number)
            return await self._conclude(outcome or self._timeout)
        except Exception as error:
            log(INFO, "a turn failed on our side", run=self._run.id, exc_info=error)
            return AttemptOver(Failed(explain(error)), our_fault=True)

    async def _work(self, number: int) -> Outcome:
        run, name = self._run, self._name
        if not (provider := self._services.providers.get(self._engine.provider)):
            return Unusable(
                "This host lacks that provider; resume the run from the app that has it."
            )
        seat, member = run.seat(name), run.members[name]
        if member.restore:  # in case the host died before it reached this worktree
            await self._repository.restore(seat, *member.restore)
        worktree = await self._repository.prepare(seat, run.tip, member.landed, self._tooling)
        self.blanks.add(await self._repository.secrets())
        prompt = await self._prompt(worktree)
        access = self._services.gateway.open(name, self._role, self.tools.use, self.blanks)
        with access as tools, self._watchdog, closing(self.tools):
            turn = Turn(
                participant=name,
                role=self._role,
                engine=self._engine,
                prompt=prompt,
                cwd=worktree.path,
                env=tools.env(worktree.env),
                conversation=self.conversation,
                progress=self,
                call=tools.call,
                settings=run.terms.settings,
                folder=Path(run.folder, "turns", f"{name}-{number}"),
                git_dir=worktree.git_dir,
                pid_file=worktree.pid_file,
                blanks=self.blanks,
            )
            self.reached_agent, self.cost = True, Cost(known=False)
            return await _run_provider(provider, turn)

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
            if not self.reached_agent:
                return AttemptOver(outcome)
            return await cut_short(self._services, self._run, self._name, outcome)
        seat, summary = self._run.seat(self._name), self.blanks.text(outcome.summary)
        car = await self._repository.capture(seat, self._run.tip, summary)
        withheld = await self._repository.withheld(seat)
        return AttemptOver(outcome, captured=True, car=car, withheld=withheld)

    def _stalled(self) -> None:
        self._tell(Remark("turn.stalled", self.blanks.text(self._doing)))

    def _time_out(self, cause: str) -> None:
        if not self._scope.cancel_called:
            self._timeout = Failed(cause)
            self._scope.cancel()

    def _report_progress(self) -> None:
        if not self.has_news:
            self.has_news = True
            self._tell(Progressed())

    # Progress

    def alive(self, doing: str = "", *, tool_open: bool = False) -> None:
        self._doing = doing or self._doing
        self._watchdog.alive(tool_open=tool_open)

    def spent(self, usd: float, *, metered: bool = False) -> None:
        if not 0 <= usd < float("inf"):
            raise ValueError(f"{usd} is not a cost")
        cost = self.cost
        self.cost = evolve(cost, usd=cost.usd + usd, metered=cost.metered or metered, known=True)
        self._report_progress()

    def remember(self, conversation: Conversation | None) -> None:
        self.conversation = conversation
        self._report_progress()

    def warn(self, text: str) -> None:
        self._tell(Remark("run.warning", self.blanks.text(text)))


async def cut_short(
    services: Services, run: RunState, name: str, outcome: Outcome | None
) -> AttemptOver:
    """Commit the work in hand as a restore point, if that can be done. It does not land."""
    if run.terms.settings.checkpoints and name != AUDITOR:
        with suppress(AutoDevError, OSError):
            car = await services.repository(run).capture(run.seat(name), run.tip, "Work in hand")
            return AttemptOver(outcome, captured=True, car=car)
    return AttemptOver(outcome)


async def _run_provider(provider: Provider, turn: Turn) -> Outcome:
    """Whatever a provider does wrong, it is an engine that failed, and is retried as one."""
    try:
        outcome = await provider.run(turn)
    except (Exception, asyncio.CancelledError) as error:
        task = asyncio.current_task()
        if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
            raise
        trace = turn.blanks.text("".join(traceback.format_exception(error)))
        log(INFO, "a provider crashed", engine=turn.engine.label, trace=trace)
        return Failed(explain(error))
    if not isinstance(outcome, Outcome):
        return Failed(f"The provider returned {type(outcome).__name__}, which is not an Outcome.")
    return outcome


def explain(error: BaseException) -> str:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return str(error) if isinstance(error, AutoDevError) else f"{type(error).__name__}: {error}"
