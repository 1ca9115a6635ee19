"""One participant's view of its chain: which engine to try next, and when. Only limits are shared.

A failure says as much about a participant's conversation or worktree as about the engine, and
what makes an engine unusable is often one project's arguments or environment.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal, assert_never

from attrs import Factory, evolve, frozen

from autodev.config.team import EngineSpec
from autodev.engines.limits import LimitRejection
from autodev.engines.provider import Failed, Finished, Limited, Outcome, Unusable

RETRY_WAITS_MIN = (0, 1, 2, 4, 8, 15, 30, 60, 60, 60, 60)
"""After each failure in a row. At the next, the twelfth, the run pauses."""
FAILURES_TO_DEMOTE = 2
HOUR = timedelta(hours=1)


@frozen(kw_only=True)
class EngineRecord:
    """How one engine has been doing."""

    failures: int = 0
    demoted_until: datetime | None = None
    unusable_until: datetime | None = None
    limited: bool = False


@frozen(kw_only=True)
class RetryState:
    failures: int = 0
    retry_at: datetime | None = None
    records: Mapping[str, EngineRecord] = Factory(dict)

    def of(self, engine: EngineSpec) -> EngineRecord:
        return self.records.get(engine.key) or EngineRecord()

    def noting(self, engine: EngineSpec, record: EngineRecord) -> "RetryState":
        return evolve(self, records={**self.records, engine.key: record})

    @property
    def exhausted(self) -> bool:
        return self.failures > len(RETRY_WAITS_MIN)


@frozen
class EngineDelay:
    reason: Literal["limit", "retry"]
    until: datetime
    """When work is expected to go on."""
    try_at: datetime
    """When to offer the turn again, which may be sooner."""


def candidates(chain: Sequence[EngineSpec], retries: RetryState, now: datetime) -> list[EngineSpec]:
    """In the order to offer the turn. Between retries, only engines that may be back count."""
    backing_off = _pending(retries.retry_at, now)
    usable = [
        engine
        for engine in chain
        if not _pending(retries.of(engine).unusable_until, now)
        and (not backing_off or retries.of(engine).limited)
    ]
    return sorted(usable, key=lambda e: _pending(retries.of(e).demoted_until, now) or now)


def delay(
    chain: Sequence[EngineSpec],
    retries: RetryState,
    rejections: Sequence[LimitRejection],
    now: datetime,
) -> EngineDelay | None:
    """What to wait for when no engine took the turn. None if every engine is unusable."""
    benched = [until for e in chain if (until := _pending(retries.of(e).unusable_until, now))]
    if len(benched) == len(chain):
        return None
    tries = [closed.try_at for closed in rejections]
    backs = [closed.back_at for closed in rejections]
    retry_at = _pending(retries.retry_at, now)
    if retry_at and len(benched) + len(rejections) < len(chain):
        return EngineDelay("retry", min([retry_at, *backs]), min([retry_at, *tries]))
    return EngineDelay("limit", min(backs), min(tries + benched))


def reset_retries(retries: RetryState) -> RetryState:
    """The user is here, and may have mended something. An engine that failed still goes last."""
    records = {key: evolve(it, unusable_until=None) for key, it in retries.records.items()}
    return RetryState(records=records)


def after_rejection(retries: RetryState, engine: EngineSpec) -> RetryState:
    return retries.noting(engine, evolve(retries.of(engine), limited=True))


def after_turn(
    retries: RetryState, engine: EngineSpec, outcome: Outcome, now: datetime
) -> RetryState:
    match outcome:
        case Finished():
            return RetryState(records=retries.records).noting(engine, EngineRecord())
        case Unusable():
            return retries.noting(engine, EngineRecord(unusable_until=now + HOUR))
        case Limited(resets_at=None):  # straight to the next engine, but there is no reset to await
            return _after_failure(retries, engine, FAILURES_TO_DEMOTE, now)
        case Limited():
            return after_rejection(retries, engine)
        case Failed():
            return _after_failure(retries, engine, retries.of(engine).failures + 1, now)
        case _:
            assert_never(outcome)


def _after_failure(retries: RetryState, engine: EngineSpec, own: int, now: datetime) -> RetryState:
    wait_min = RETRY_WAITS_MIN[min(retries.failures, len(RETRY_WAITS_MIN) - 1)]
    record = EngineRecord(
        failures=own, demoted_until=now + HOUR if own >= FAILURES_TO_DEMOTE else None
    )
    return evolve(
        retries.noting(engine, record),
        failures=retries.failures + 1,
        retry_at=now + timedelta(minutes=wait_min),
    )


def _pending(moment: datetime | None, now: datetime) -> datetime | None:
    return moment if moment and moment > now else None
