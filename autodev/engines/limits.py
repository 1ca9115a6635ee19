"""What is known of one account's usage limits, and when to try it again."""

from datetime import datetime, timedelta

from attrs import evolve, frozen

from autodev import events
from autodev.codec import stored
from autodev.config.team import EngineSpec
from autodev.store.step import Step

AFTER_RESET = timedelta(seconds=5)
HOURLY_TRY = timedelta(hours=1)
MINUTE = timedelta(minutes=1)


@frozen(kw_only=True)
class Limit:
    engine: EngineSpec
    """The engine that hit the limit."""
    model_only: bool
    learned_at: datetime
    resets_at: datetime
    try_at: datetime
    tried_by: str | None = None
    """The turn that may make the hourly try. It is let in again if a crash makes it ask twice."""
    lapsed: bool = False
    """The reset has passed. The limit is remembered until a turn proves that it is gone."""
    misses: int = 0
    """How often in a row the account refused a turn after the reset that it had promised."""

    def covers(self, engine: EngineSpec) -> bool:
        return not self.model_only or engine.model == self.engine.model

    @property
    def back_at(self) -> datetime:
        return max(self.resets_at + AFTER_RESET, self.try_at)


@stored("Account")
@frozen
class AccountState:
    limits: tuple[Limit, ...] = ()


@frozen
class LimitRejection:
    """Why a turn was rejected. The limit should end at `back_at`, and is tested at `try_at`."""

    try_at: datetime
    back_at: datetime


def rejection(
    account: AccountState, engine: EngineSpec, turn: str, now: datetime
) -> LimitRejection | None:
    limits = [
        limit
        for limit in account.limits
        if limit.covers(engine) and now < limit.try_at and turn != limit.tried_by
    ]
    if not limits:
        return None
    return LimitRejection(max(it.try_at for it in limits), max(it.back_at for it in limits))


def admit(step: Step[AccountState], engine: EngineSpec, turn: str) -> bool:
    """Let a turn start, and say whether it tests a limit. Before the reset, one an hour does."""
    mark_lapsed(step)
    tested = [limit for limit in step.state.limits if limit.covers(engine)]
    for limit in tested:
        if not limit.lapsed:
            try_at = _next_try(limit.resets_at, step.now)
            _replace(step, limit, evolve(limit, try_at=try_at, tried_by=turn))
    return bool(tested)


def mark_lapsed(step: Step[AccountState]) -> None:
    for limit in step.state.limits:
        if not limit.lapsed and step.now >= max(limit.resets_at, limit.try_at):
            _replace(step, limit, evolve(limit, lapsed=True))
            step.emit(events.EngineBack(**limit.engine.fields, model_only=limit.model_only))


def learn(
    step: Step[AccountState],
    engine: EngineSpec,
    resets_at: datetime,
    model_only: bool,
    at: datetime,
) -> None:
    """Record a limit. `at` is when the turn was refused, which after a restart may be long ago."""
    same = (old for old in step.state.limits if old.model_only == model_only and old.covers(engine))
    known = next(same, None)
    try_at, misses = _next_try(max(resets_at, at), at), 0
    if known and resets_at < at + MINUTE:
        # If the provider keeps promising a reset "about now", back off instead of spinning.
        misses = known.misses + known.lapsed
        if misses:
            try_at = max(try_at, at + min(MINUTE * 2 ** min(misses - 1, 6), HOURLY_TRY))
    limit = Limit(
        engine=engine,
        model_only=model_only,
        learned_at=at,
        resets_at=resets_at,
        try_at=try_at,
        misses=misses,
    )
    _replace(step, known, limit)
    if not known or known.lapsed or abs(known.resets_at - resets_at) > MINUTE:
        step.emit(events.EngineLimited(**engine.fields, model_only=model_only, resets_at=resets_at))


def forget(step: Step[AccountState], engine: EngineSpec, began_at: datetime) -> None:
    """A turn went well, which disproves the limits that were learned before it began."""
    for limit in step.state.limits:
        if limit.covers(engine) and limit.learned_at <= began_at:
            _replace(step, limit, None)
            if not limit.lapsed:
                step.emit(events.EngineBack(**limit.engine.fields, model_only=limit.model_only))


def _next_try(resets_at: datetime, now: datetime) -> datetime:
    # No hourly try in the last minute: the one after the reset is about to happen anyway.
    due = resets_at + AFTER_RESET
    return due if due <= now + HOURLY_TRY + MINUTE else now + HOURLY_TRY


def _replace(step: Step[AccountState], old: Limit | None, new: Limit | None) -> None:
    others = tuple(limit for limit in step.state.limits if limit is not old)
    step.update(limits=(*others, new) if new else others)
