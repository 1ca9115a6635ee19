"""What every tower is: an actor that takes a model turn, on its chain, only when it has work.

Each turn is a new conversation, so its cost does not grow and any engine can take it.
"""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Any, ClassVar, Generic, Literal, TypeVar

from attrs import evolve, frozen

from actors import Rejected
from autodev import events
from autodev.alarm import Alarm
from autodev.config.settings import Settings
from autodev.engines.account import EngineBack
from autodev.engines.chain import HOUR, EngineDelay, RetryState
from autodev.engines.provider import Finished, Outcome, Role, Turn
from autodev.redaction import Redactor
from autodev.runs.failover import Failover, OpenTurn, learn_from, name_of, reset_of, text_of
from autodev.runs.progress import ProgressChanged, Remark, TurnProgress
from autodev.store.durable import DurableActor
from autodev.store.step import Step
from autodev.text import head, one_line
from autodev.towers.budget import BUDGET, BudgetChanged, BudgetState, MaySpend, TowerSpent
from autodev.towers.services import TowerServices

TURN_TIMEOUT_S = 30 * 60
MAX_REPLY_CHARS = 8_000
ENV = "towers"
"""Their key among the runs' environments."""


@frozen
class TowerDelay:
    """Why a tower with work takes no turn. None of these is a crash."""

    reason: Literal["limit", "retry", "engines", "spend"]
    why: str
    try_at: datetime | None = None


@frozen(kw_only=True, slots=False)
class TowerBaseState:
    turns: int = 0
    turn: OpenTurn | None = None
    charged_to: datetime | None = None
    """The night in which that turn began."""
    standing: RetryState = RetryState()
    last_failure: str = ""
    held_up: TowerDelay | None = None
    busy: bool = False


@frozen
class TowerTurn:
    prompt: str
    use_tool: Callable[[Any], Awaitable[Any]]


@frozen
class _TurnOver:
    outcome: Outcome | None


@frozen
class _TryAgain:
    pass


S = TypeVar("S", bound=TowerBaseState)
M = TypeVar("M")
_Own = _TurnOver | _TryAgain | ProgressChanged | Remark | EngineBack | BudgetChanged


class TowerBase(DurableActor[S, M | _Own], Generic[S, M]):
    role: ClassVar[Role]

    def __init__(self, tower_services: TowerServices, address: str, first: S, name: str) -> None:
        """`name` tells its files from another tower's."""
        super().__init__(tower_services.services.journal, address, first)
        self.tower_services = tower_services
        self.progress: TurnProgress | None = None
        self._name = name
        self._failover = Failover(tower_services.services.engine, address)
        self._unstarted: Callable[[], Awaitable[_TurnOver]] | None = None
        self._alarm = Alarm(self, _TryAgain())

    @abstractmethod
    async def attend(self, step: Step[S], message: M) -> object:
        """`decide`, for the messages that are this tower's own."""

    @abstractmethod
    async def has_work(self, step: Step[S]) -> bool: ...

    @abstractmethod
    async def take_up(self, step: Step[S]) -> TowerTurn:
        """An engine has accepted the turn: put the work in its hands."""

    @abstractmethod
    def put_down(self, step: Step[S], outcome: Outcome | None, text: str) -> None:
        """The turn is over. With no outcome, it was interrupted."""

    def about(self, state: S) -> str:
        """What began the turn, for the log."""
        return "errands"

    def hindered(self, step: Step[S], held_up: TowerDelay) -> None:
        """There is work, and no turn to be had for now."""

    async def started(self) -> None:
        await super().started()
        if self.state.turn:  # the host died under it
            await self.receive(_TurnOver(None))
        # Engines and the budget have forgotten who waits for them. What is in the mailbox comes
        # first: it may be the morning.
        self.ref.tell(_TryAgain())

    async def decide(self, step: Step[S], message: M | _Own) -> object:
        answer = None
        match message:
            case ProgressChanged() | Remark():
                self._note_cost(step)
            case _TurnOver(outcome):
                self._note_cost(step)
                self._end_turn(step, outcome)
                return None
            case _TryAgain() | EngineBack() | BudgetChanged():
                if step.state.held_up:
                    step.update(held_up=None)
            case _:
                answer = await self.attend(step, message)
        if not step.state.turn and await self.has_work(step) and not step.state.held_up:
            await self._offer_turn(step)
        await self._note_busy(step)
        return answer

    def reconcile(self) -> None:
        if self._unstarted and self.state.turn:
            self.start_job(self._unstarted)
        elif self.progress and not self.state.turn:
            self.progress = None
            self.ref.tell(_TryAgain())
        self._unstarted = None
        self._alarm.set(self.state.held_up.try_at if self.state.held_up else None)

    async def _offer_turn(self, step: Step[S]) -> None:
        services = self.tower_services.services
        try:
            funds = await self.tower_services.budget.ask(MaySpend(self._address))
        except Rejected as capped:
            self._hold_up(step, TowerDelay("spend", str(capped.why)))
            return
        env = services.run_envs.get(ENV) or {**services.host_env, "PATH": funds.terms.path}
        metered = services.metered(env)
        # After a restart the environment is another process's, whose keys nobody meant to use.
        allowed = services.providers.keys() - (set(metered) - set(funds.terms.metered))
        engines = [engine for engine in funds.terms.chain if engine.provider in allowed]
        match await self._failover.offer(step, engines, metered):
            case OpenTurn() as turn:
                step.update(turn=turn, turns=step.state.turns + 1, charged_to=funds.tonight)
                brief = await self.take_up(step)
                self._announce(step, events.TurnStarted, turn)
                self.progress = TurnProgress(self.ref.tell, TURN_TIMEOUT_S, Redactor())
                self._unstarted = partial(self._take_turn, self.progress, brief, funds, env)
            case delay:
                self._hold_up(step, _no_engine(delay, step.state, funds, step.now))

    def _hold_up(self, step: Step[S], held_up: TowerDelay) -> None:
        step.update(held_up=held_up)
        self.hindered(step, held_up)

    async def _take_turn(
        self, progress: TurnProgress, brief: TowerTurn, funds: BudgetState, env: Mapping[str, str]
    ) -> _TurnOver:
        assert self.state.turn
        services, folder = self.tower_services.services, self.tower_services.folder
        engine = self.state.turn.engine
        access = services.gateway.open(self.role, self.role, brief.use_tool, Redactor())
        with progress.scope, access as tools:
            turn = Turn(
                participant=self.role,
                role=self.role,
                engine=engine,
                prompt=brief.prompt,
                cwd=folder,
                env=tools.env(env),
                conversation=None,
                progress=progress,
                call=tools.call,
                settings=Settings(max_spend_usd=funds.terms.max_spend_usd),
                folder=folder / "turns" / f"{self._name}-{self.state.turns}",
                git_dir=folder,
                pid_file=folder / f"{self._name}.pid",
            )
            return _TurnOver(await progress.run(services.providers[engine.provider], turn))
        return _TurnOver(progress.timeout)

    def _note_cost(self, step: Step[S]) -> None:
        if self.progress and step.state.turn:
            self.progress.has_news = False
            step.update(turn=evolve(step.state.turn, cost=self.progress.cost))

    def _end_turn(self, step: Step[S], outcome: Outcome | None) -> None:
        turn, text = step.state.turn, head(text_of(outcome), MAX_REPLY_CHARS)
        assert turn
        if outcome:
            learn_from(step, turn, outcome)
        if outcome and not isinstance(outcome, Finished):
            step.update(last_failure=f"{turn.engine.label}: {one_line(text, 500)}")
        if step.state.charged_to:
            step.send(BUDGET, TowerSpent(step.state.charged_to, turn.cost))
        self._announce(
            step,
            events.TurnEnded,
            turn,
            outcome=name_of(outcome),
            resets_at=reset_of(outcome),
            text=text,
            usd=turn.cost.reported,
            duration_s=round((step.now - turn.began_at).total_seconds(), 3),
        )
        step.update(turn=None)
        self.put_down(step, outcome, text)

    async def _note_busy(self, step: Step[S]) -> None:
        """Work that waits for an engine keeps the machine awake. A cap will not lift by itself."""
        held_up = step.state.held_up
        waits = held_up and held_up.reason in ("limit", "retry") and await self.has_work(step)
        if (busy := bool(step.state.turn or waits)) != step.state.busy:
            step.update(busy=busy)
            step.emit((events.TowerBusy if busy else events.TowerIdle)(self._address))

    def _announce(self, step: Step[S], event: Any, turn: OpenTurn, **more: object) -> None:
        who = {"role": self.role, "participant": self.role, "tower": self._address}
        step.emit(
            event(
                **who,
                turn=step.state.turns,
                about=self.about(step.state),
                **turn.engine.fields,
                **more,
            )
        )


def _no_engine(
    delay: EngineDelay | None, duty: TowerBaseState, funds: BudgetState, now: datetime
) -> TowerDelay:
    if delay and delay.reason == "limit":
        until = f"{delay.until:%a %H:%M} UTC"
        return TowerDelay(
            "limit", f"Its engines are at their usage limits until {until}.", delay.try_at
        )
    if delay:
        return TowerDelay("retry", f"Its last turn failed, on {duty.last_failure}", delay.try_at)
    cause = duty.last_failure or " ".join(funds.terms.warnings) or "Run `autodev tower open`."
    return TowerDelay("engines", f"No engine of the towers' can be used. {cause}", now + HOUR)
