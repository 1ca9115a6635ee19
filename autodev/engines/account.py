"""The actor that stands for one provider account, for every participant of every project.

It runs nothing. While the account or a model is limited, its mailbox rejects turns with the
reset time, and failover is a participant offering the turn to the next engine of its chain.
"""

from datetime import datetime
from typing import assert_never

from attrs import frozen

from actors import Question, Reject, Verdict
from autodev.alarm import Alarm
from autodev.codec import stored
from autodev.config.team import EngineSpec
from autodev.engines import limits
from autodev.engines.limits import AccountState
from autodev.store.durable import DELIVER, DurableActor
from autodev.store.journal import Journal
from autodev.store.step import Step


@frozen
class MayStartTurn(Question[bool]):
    """May a turn start? If the answer is True, it tests a limit, so send `TurnSucceeded` after."""

    engine: EngineSpec
    sender: str
    number: int

    @property
    def turn(self) -> str:
        return f"{self.sender}#{self.number}"


@stored("LimitHit")
@frozen
class LimitHit:
    engine: EngineSpec
    resets_at: datetime
    model_only: bool
    at: datetime


@stored("WentWell")
@frozen
class TurnSucceeded:
    engine: EngineSpec
    began_at: datetime


@stored("EngineBack")
@frozen
class EngineBack:
    """Tells those whose turns were rejected that the engine is back sooner than expected."""


@frozen
class _ResetPassed: ...


AccountMessage = MayStartTurn | LimitHit | TurnSucceeded | _ResetPassed


def account_address(engine: EngineSpec, *, metered: bool) -> str:
    """An API key, paid overage and a subscription have separate limits, so each is an account."""
    billing = "metered" if metered else "overage" if engine.overage else "plan"
    return "/".join(["engine", engine.provider, billing, *engine.command])


class Account(DurableActor[AccountState, AccountMessage]):
    def __init__(self, journal: Journal, address: str) -> None:
        super().__init__(journal, address, AccountState())
        self._waiting: dict[str, None] = {}
        self._alarm = Alarm(self, _ResetPassed())

    def mailbox_policy(self, message: AccountMessage) -> Verdict:
        if isinstance(message, MayStartTurn) and (
            rejection := limits.rejection(self.state, message.engine, message.turn, self.now())
        ):
            return Reject(rejection)
        return DELIVER

    async def turned_away(self, message: object, verdict: object) -> None:
        if isinstance(message, MayStartTurn):
            self._waiting[message.sender] = None

    async def decide(self, step: Step[AccountState], message: AccountMessage) -> object:
        match message:
            case MayStartTurn(engine, sender):
                self._waiting.pop(sender, None)
                return limits.admit(step, engine, message.turn)
            case LimitHit(engine, resets_at, model_only, at):
                limits.learn(step, engine, resets_at, model_only, at)
            case TurnSucceeded(engine, began_at):
                limits.forget(step, engine, began_at)
                while self._waiting:
                    step.send(self._waiting.popitem()[0], EngineBack())
            case _ResetPassed():
                limits.mark_lapsed(step)
            case _:
                assert_never(message)
        return None

    def reconcile(self) -> None:
        resets = (limit.back_at for limit in self.state.limits if not limit.lapsed)
        self._alarm.set(min(resets, default=None))
