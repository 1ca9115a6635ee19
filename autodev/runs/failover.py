"""Offering a turn down a chain of engines, and telling the one that took it how it went."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from attrs import frozen

from actors import Ref, Rejected
from autodev.config.team import EngineSpec
from autodev.engines import chain
from autodev.engines.account import LimitHit, MayStartTurn, TurnSucceeded, account_address
from autodev.engines.chain import EngineDelay
from autodev.engines.limits import LimitRejection
from autodev.engines.provider import Failed, Finished, Limited, Outcome, Unusable
from autodev.runs.messages import Cost, TurnOutcome
from autodev.store.step import Step

_OUTCOMES: Mapping[type, TurnOutcome] = {
    Finished: "ok",
    Limited: "limited",
    Failed: "failed",
    Unusable: "unusable",
    type(None): "interrupted",
}


@frozen(kw_only=True)
class OpenTurn:
    engine: EngineSpec
    account: str
    began_at: datetime
    tests_a_limit: bool
    metered: bool
    seen: int = 0
    cost: Cost = Cost()


class Failover:
    """For an actor whose state has its `standing` with the engines, and its count of `turns`."""

    def __init__(self, find: Callable[[str], Awaitable[Ref[MayStartTurn]]], address: str) -> None:
        self._find = find
        self._address = address
        self._engines: dict[str, Ref[MayStartTurn]] = {}

    async def offer(
        self,
        step: Step[Any],
        engines: Sequence[EngineSpec],
        metered: Collection[str],
        seen: int = 0,
    ) -> OpenTurn | EngineDelay | None:
        """The turn, on the first engine to accept; else what to wait for; None if all unusable."""
        rejections = []
        for engine in chain.candidates(engines, step.state.standing, step.now):
            account = account_address(engine, metered=engine.provider in metered)
            try:
                offer = MayStartTurn(engine, self._address, step.state.turns + 1)
                tests_a_limit = await (await self._engine(account)).ask(offer)
            except Rejected as rejection:
                assert isinstance(rejection.why, LimitRejection)
                rejections.append(rejection.why)
                step.update(standing=chain.after_rejection(step.state.standing, engine))
                continue
            return OpenTurn(
                engine=engine,
                account=account,
                began_at=step.now,
                tests_a_limit=tests_a_limit,
                metered=engine.provider in metered,
                seen=seen,
            )
        return chain.delay(engines, step.state.standing, rejections, step.now)

    async def _engine(self, account: str) -> Ref[MayStartTurn]:
        if account not in self._engines:
            self._engines[account] = await self._find(account)
        return self._engines[account]


def learn_from(step: Step[Any], turn: OpenTurn, outcome: Outcome) -> None:
    """Call this first, so that the engine already rejects the offer that follows."""
    step.update(standing=chain.after_turn(step.state.standing, turn.engine, outcome, step.now))
    if isinstance(outcome, Limited) and (resets_at := reset_of(outcome)):
        step.send(turn.account, LimitHit(turn.engine, resets_at, outcome.model_only, step.now))
    elif isinstance(outcome, Finished) and turn.tests_a_limit:
        step.send(turn.account, TurnSucceeded(turn.engine, turn.began_at))


def name_of(outcome: Outcome | None) -> TurnOutcome:
    return _OUTCOMES[type(outcome)]


def reset_of(outcome: Outcome | None) -> datetime | None:
    limited = isinstance(outcome, Limited) and outcome.resets_at
    return limited.astimezone(UTC) if limited else None


def text_of(outcome: Outcome | None) -> str:
    if outcome is None:
        return ""
    return outcome.summary if isinstance(outcome, Finished) else outcome.cause
