"""An actor that takes turns, one at a time, each on the first engine of its chain that accepts."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Generic, TypeVar

from attrs import evolve, frozen

from actors import Ref, Rejected
from autodev import logs
from autodev.config.team import EngineSpec
from autodev.engines import chain
from autodev.engines.account import LimitHit, MayStartTurn, TurnSucceeded, account_address
from autodev.engines.chain import ChainDelay, RetryState
from autodev.engines.limits import LimitRejection
from autodev.engines.provider import Failed, Finished, Limited, Outcome, Unusable
from autodev.store.durable import DurableActor
from autodev.store.journal import Journal
from autodev.store.step import Step
from autodev.turns.progress import TurnProgress
from autodev.turns.report import Cost, OutcomeName, TurnReport

_OUTCOMES: Mapping[type, OutcomeName] = {
    Finished: "ok",
    Limited: "limited",
    Failed: "failed",
    Unusable: "unusable",
    type(None): "interrupted",
}


@frozen(kw_only=True)
class TurnInProgress:
    engine: EngineSpec
    account: str
    began_at: datetime
    tests_a_limit: bool
    metered: bool
    seen: int = 0
    """The last post on the board when it began."""
    cost: Cost = Cost()


@frozen(kw_only=True, slots=False)
class TurnTakerState:
    turns: int = 0
    turn: TurnInProgress | None = None
    retries: RetryState = RetryState()


FindAccount = Callable[[str], Awaitable[Ref[MayStartTurn]]]
S = TypeVar("S", bound=TurnTakerState)
M = TypeVar("M")


class TurnTaker(DurableActor[S, M], Generic[S, M]):
    def __init__(
        self, journal: Journal, account: FindAccount, address: str, first: S, run: str | None = None
    ) -> None:
        super().__init__(journal, address, first, run)
        self.progress: TurnProgress | None = None
        self._account = account
        self._unstarted: Callable[[], Awaitable[M]] | None = None

    async def offer_turn(
        self, step: Step[S], engines: Sequence[EngineSpec], metered: Collection[str], seen: int = 0
    ) -> TurnInProgress | ChainDelay | None:
        """Open a turn, or say what to wait for. None means that every engine is unusable."""
        rejections, number = [], step.state.turns + 1
        for engine in chain.candidates(engines, step.state.retries, step.now):
            address = account_address(engine, metered=engine.provider in metered)
            try:
                account = await self._account(address)
                tests_a_limit = await account.ask(MayStartTurn(engine, self._address, number))
            except Rejected as rejection:
                assert isinstance(rejection.why, LimitRejection)
                rejections.append(rejection.why)
                step.update(retries=chain.after_rejection(step.state.retries, engine))
                continue
            turn = TurnInProgress(
                engine=engine,
                account=address,
                began_at=step.now,
                tests_a_limit=tests_a_limit,
                metered=engine.provider in metered,
                seen=seen,
            )
            step.update(turn=turn, turns=number)
            return turn
        return chain.delay(engines, step.state.retries, rejections, step.now)

    def run_after_commit(self, progress: TurnProgress, work: Callable[[], Awaitable[M]]) -> None:
        """The agent starts only once the store knows of its turn."""
        self.progress, self._unstarted = progress, work

    def reconcile(self) -> None:
        if not self.state.turn:
            self.progress = None
        elif self._unstarted:
            self.start_job(partial(_logged_as, self.state.turns, self._unstarted))
        self._unstarted = None

    def interrupt(self) -> None:
        if self.progress:
            self.progress.scope.cancel()

    def record_progress(self, step: Step[S]) -> None:
        if self.progress and (turn := step.state.turn):
            self.progress.has_news = False
            if self.progress.cost != turn.cost:
                step.update(turn=evolve(turn, cost=self.progress.cost))

    def end_turn(
        self, step: Step[S], name: str, outcome: Outcome | None, text: str, *, learn: bool = True
    ) -> TurnReport:
        """With `learn`, the outcome counts for or against the engine, and its account is told."""
        self.record_progress(step)
        turn = step.state.turn
        assert turn
        resets_at = outcome.resets_at if isinstance(outcome, Limited) else None
        resets_at = resets_at and resets_at.astimezone(UTC)
        if outcome and learn:
            step.update(
                retries=chain.after_turn(step.state.retries, turn.engine, outcome, step.now)
            )
        if isinstance(outcome, Limited) and resets_at:
            step.send(turn.account, LimitHit(turn.engine, resets_at, outcome.model_only, step.now))
        elif isinstance(outcome, Finished) and turn.tests_a_limit:
            step.send(turn.account, TurnSucceeded(turn.engine, turn.began_at))
        step.update(turn=None)
        return TurnReport(
            name=name,
            number=step.state.turns,
            engine=turn.engine,
            outcome=_OUTCOMES[type(outcome)],
            text=text,
            cost=evolve(turn.cost, metered=turn.metered or turn.cost.metered),
            duration_s=round((step.now - turn.began_at).total_seconds(), 3),
            resets_at=resets_at,
        )


def text_of(outcome: Outcome | None) -> str:
    return outcome.summary if isinstance(outcome, Finished) else outcome.cause if outcome else ""


async def _logged_as(turn: int, work: Callable[[], Awaitable[M]]) -> M:
    logs.bind(turn=turn)
    return await work()
