"""The actor that stands for one provider account, for every participant of every project.

It runs nothing. While the account or a model is limited, its mailbox rejects turns with the
reset time, and failover is a participant offering the turn to the next engine of its chain.
"""

from datetime import datetime
from typing import assert_never

from attrs import frozen

from actors import Handle, Question, Reject, Shelve, Verdict
from autodev.codec import stored
from autodev.config.team import EngineSpec
from autodev.engines import limits
from autodev.engines.limits import Account
from autodev.store.durable import DELIVER, Durable
from autodev.store.journal import Journal
from autodev.store.port import Letter
from autodev.store.step import Step


@frozen
class Offer(Question[bool]):
    """May a turn start? The answer says whether the engine wants to hear that it went well."""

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
class WentWell:
    engine: EngineSpec
    began_at: datetime


@stored("EngineBack")
@frozen
class EngineBack:
    """To those who were turned away: the engine is back sooner than they were told."""


@frozen
class _ResetPassed:
    pass


EngineMessage = Offer | LimitHit | WentWell | _ResetPassed


def account_address(engine: EngineSpec, *, metered: bool) -> str:
    """An API key, paid overage and a subscription do not run out together."""
    purse = "metered" if metered else "overage" if engine.overage else "plan"
    return "/".join(["engine", engine.provider, purse, *engine.command])


class Engine(Durable[Account, EngineMessage]):
    def __init__(self, journal: Journal, address: str) -> None:
        super().__init__(journal, address, Account())
        self._waiting: dict[str, None] = {}
        self._alarm: Handle | None = None

    def judge(self, message: EngineMessage) -> Verdict:
        if isinstance(message, Offer) and (
            closed := limits.closed(self.state, message.engine, message.turn, self.now())
        ):
            return Reject(closed)
        return DELIVER

    async def turned_away(
        self, message: EngineMessage | Letter[EngineMessage], verdict: Reject | Shelve
    ) -> None:
        if isinstance(message, Offer):
            self._waiting[message.sender] = None

    async def decide(self, step: Step[Account], message: EngineMessage) -> object:
        match message:
            case Offer(engine, sender):
                self._waiting.pop(sender, None)
                return limits.admit(step, engine, message.turn)
            case LimitHit(engine, resets_at, model_only, at):
                limits.learn(step, engine, resets_at, model_only, at)
            case WentWell(engine, began_at):
                limits.forget(step, engine, began_at)
                while self._waiting:
                    step.send(self._waiting.popitem()[0], EngineBack())
            case _ResetPassed():
                limits.lapse(step)
            case _:
                assert_never(message)
        return None

    def follow_state(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if resets := [limit.back_at for limit in self.state.limits if not limit.lapsed]:
            self._alarm = self.tell_at(min(resets), _ResetPassed())
