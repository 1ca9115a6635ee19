"""Why nothing is happening, when nothing is: a run that waits, or one that is blocked."""

from datetime import datetime

from autodev import events
from autodev.runs.state import BLOCKS, RunState, RunStep, WaitReason


def update_wait_reason(step: RunStep, due: list[str]) -> None:
    run = step.state
    reason, until = _wait_reason(run, due, step.now) if run.motion == "moving" else (None, None)
    if (reason, until) == (run.waiting, run.waiting_until):
        return
    step.update(waiting=reason, waiting_until=until)
    if reason and reason in BLOCKS:
        step.emit(events.RunBlocked(reason))
        return
    if run.waiting in BLOCKS and run.motion == "moving":
        step.emit(events.RunUnblocked())
    if reason:
        step.emit(events.RunWaiting(reason, until))


def _wait_reason(
    run: RunState, due: list[str], now: datetime
) -> tuple[WaitReason | None, datetime | None]:
    busy = {name for name, member in run.members.items() if member.doing in ("turn", "landing")}
    if busy:
        blocked = {wait.participant for wait in run.waits.values() if wait.blocking}
        return "question" if busy <= blocked else None, None
    if run.claim and run.claim.stage == "checking":
        return None, None
    ends: list[tuple[datetime, WaitReason]] = [
        (delay.until, delay.reason) for name in due if (delay := run.members[name].delay)
    ]
    # Whoever is at a gate can take no turn, whatever else it was waiting for.
    free = {} if run.claim else {n: m for n, m in run.members.items() if m.doing != "gated"}
    for member in free.values():
        wakings = (member.hold and member.hold.recheck_at, member.loop and member.loop.next_at)
        ends += [(at, "hold") for at in wakings if isinstance(at, datetime) and at > now]
    if ends:
        until, reason = min(ends)
        return reason, until
    if any(monitor.owner in free for monitor in run.monitors):
        return "hold", None
    kinds = {wait.kind for wait in run.waits.values()}
    if run.behind_a_gate:
        return "gate", None
    return "proposal" if "proposal" in kinds else "question" if kinds else None, None
