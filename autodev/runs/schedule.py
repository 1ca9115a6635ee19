"""What a run does next. `advance` ends every step, so nothing that is due is ever overlooked."""

from collections.abc import Iterator
from datetime import datetime

from attrs import evolve

from autodev.config.team import AUDITOR, USER
from autodev.runs import caps
from autodev.runs.messages import CheckTip, Suspend, TakeTurn
from autodev.runs.state import (
    Halt,
    Intent,
    Member,
    RunState,
    RunStep,
    update_counts,
    update_member,
)

TURNS_AT_ONCE = 1


def advance(step: RunStep) -> None:
    if step.state.motion != "moving":
        return
    _end_waits(step)
    if not step.state.halt and (
        why := caps.cap_reached(step.state, step.now) or caps.going_nowhere(step.state, step.now)
    ):
        halt(step, why)
    if not (step.state.halt and step.state.halt.interrupts):
        _advance_claim(step)
        _call(step)
        # A cap spares the last audit, but not a wait for it past the time that the run was given.
        waits = step.state.claim and step.state.members[AUDITOR].wait
        if waits and (why := caps.out_of_time(step.state, step.now)):
            halt(step, evolve(why, interrupts=True))
    _brake_when_quiet(step)
    _note_waiting(step)


def halt(step: RunStep, why: Halt) -> None:
    """Participants' mailboxes shelve their next turn from now on. A cap spares the auditor."""
    step.update(halt=why)
    for name in step.state.members:
        if name != AUDITOR or why.interrupts:
            step.send(step.state.address(name), Suspend(interrupt=why.interrupts))


def due(run: RunState, now: datetime) -> list[str]:
    """Who has cause to take a turn, whether or not they have an engine."""
    if run.claim:
        return [AUDITOR] if run.claim.stage == "auditing" else []
    team = {name: run.members[name] for name in run.terms.names}
    names = [name for name, member in team.items() if _has_cause(run, name, member, now)]
    still = all(member.doing == "nothing" and not member.hold for member in team.values())
    return names or ([run.terms.lead] if still else [])


def next_deadline(run: RunState, now: datetime) -> datetime | None:
    def deadlines() -> Iterator[datetime | None]:
        yield run.terms.until
        for member in run.members.values():
            if member.wait:
                yield member.wait.try_at
            if member.hold:
                yield from (member.hold.recheck_at, caps.hold_ends(run, member.hold))

    return None if run.at_rest else min((at for at in deadlines() if at and at > now), default=None)


def user_is_unheard(run: RunState) -> bool:
    seen = run.members[run.terms.lead].seen
    return any(post.author == USER and post.id > seen for post in run.board.posts)


def _has_cause(run: RunState, name: str, member: Member, now: datetime) -> bool:
    if member.cut_short or run.board.has_post_for(name, member.seen):
        return True
    return now >= member.hold.recheck_at if member.hold else run.board.has_task_for(name)


def _end_waits(step: RunStep) -> None:
    for name, member in step.state.members.items():
        if member.wait and step.now >= member.wait.try_at:
            update_member(step, name, wait=None)


def _advance_claim(step: RunStep) -> None:
    run = step.state
    if not run.claim or run.claim.stage != "made" or _busy(run):
        return
    if user_is_unheard(run):
        step.update(claim=None)  # it was made about a goal that has since changed
    else:
        step.update(claim=evolve(run.claim, stage="checking"))
        step.send(run.train, CheckTip())


def _call(step: RunStep) -> None:
    run = step.state
    rivals = [AUDITOR] if run.claim else run.terms.names  # a shelved turn must not hold up an audit
    taken = sum(run.members[name].doing != "nothing" for name in rivals)
    ready = [
        name
        for name in due(run, step.now)
        if run.members[name].doing == "nothing" and not run.members[name].wait
    ]
    # A turn that was cut short goes on first; then whoever has waited longest.
    ready.sort(key=lambda name: (not run.members[name].cut_short, run.members[name].called))
    for name in ready[: max(TURNS_AT_ONCE - taken, 0)]:
        calls = step.state.counts.calls + 1
        doing = "shelved" if run.halt and name != AUDITOR else "turn"
        update_counts(step, calls=calls)
        update_member(step, name, doing=doing, called=calls, intent=Intent())
        step.send(run.address(name), TakeTurn())


def _busy(run: RunState) -> bool:
    return any(member.doing in ("turn", "landing") for member in run.members.values())


def _brake_when_quiet(step: RunStep) -> None:
    run = step.state
    if not run.halt:
        return
    if run.halt.interrupts:
        quiet = all(member.doing != "turn" for member in run.members.values())
    else:
        quiet = not _busy(run) and not run.claim
    if quiet:
        step.update(motion="braking")
        step.send(run.train, Suspend(interrupt=True))


def _note_waiting(step: RunStep) -> None:
    run = step.state
    waits: list[tuple[datetime, str]] = []
    if run.motion == "moving" and not _busy(run):
        waits += [(w.until, w.reason) for n in due(run, step.now) if (w := run.members[n].wait)]
        holds = [] if run.claim else [member.hold for member in run.members.values()]
        waits += [
            (hold.recheck_at, "hold") for hold in holds if hold and hold.recheck_at > step.now
        ]
    until, reason = min(waits, default=(None, None))
    if (reason, until) != (run.waiting, run.waiting_until):
        step.update(waiting=reason, waiting_until=until)
        if reason:
            step.emit("run.waiting", reason=reason, until=until)
