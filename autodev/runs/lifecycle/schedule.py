"""What a run does next. `advance` ends every step, so nothing that is due is ever overlooked."""

from collections.abc import Iterator
from datetime import datetime

from attrs import evolve

from autodev.config.team import AUDITOR
from autodev.runs.caps import rules as caps
from autodev.runs.lifecycle.wait_reason import update_wait_reason
from autodev.runs.messages import CheckTip, Suspend, TakeTurn, Unsuspend
from autodev.runs.state import (
    Halt,
    RunState,
    RunStep,
    TurnEffects,
    update_counts,
    update_member,
)
from autodev.runs.team.due import answered, due, to_call
from autodev.runs.team.wakeups import tick_loops


def advance(step: RunStep) -> None:
    if step.state.motion != "moving":
        return
    _end_delays(step)
    _hand_over(step)
    tick_loops(step)
    stuck = step.state.halt and step.state.halt.reason == "stuck"
    if stuck and not step.state.counts.fruitless:  # work that was in flight has landed after all
        carry_on(step)
    if not step.state.halt and (
        why := caps.cap_reached(step.state, step.now) or caps.going_nowhere(step.state, step.now)
    ):
        halt(step, why)
    if not (step.state.halt and step.state.halt.interrupts):
        _advance_claim(step)
        _call(step)
        # A cap spares the last audit, but not a wait for it past the time that the run was given.
        run = step.state
        waits = run.claim and (run.members[AUDITOR].delay or run.behind_a_gate)
        if waits and (why := caps.out_of_time(step.state, step.now)):
            halt(step, evolve(why, interrupts=True))
    _brake_when_quiet(step)
    update_wait_reason(step, [] if _busy(step.state) else due(step.state, step.now))


def halt(step: RunStep, why: Halt) -> None:
    """Participants' mailboxes shelve their next turn from now on. A cap spares the auditor."""
    step.update(halt=why)
    for name in step.state.members:
        if name != AUDITOR or why.interrupts:
            step.send(step.state.address(name), Suspend(interrupt=why.interrupts))


def carry_on(step: RunStep) -> None:
    """Undoes `halt`: the mailboxes deliver what they shelved."""
    run = step.state
    step.update(halt=None, motion="moving")
    for name in (*run.terms.names, AUDITOR):
        if run.members[name].doing == "shelved":
            if run.claim:  # the tip must stand still for the audit
                step.withdrawn_from.append(run.address(name))
            update_member(step, name, doing="nothing" if run.claim else "turn")
        step.send(run.address(name), Unsuspend())
    step.send(run.train, Unsuspend())


def next_deadline(run: RunState, now: datetime) -> datetime | None:
    def deadlines() -> Iterator[datetime | None]:
        yield run.terms.until
        for member in run.members.values():
            if member.delay:
                yield member.delay.try_at
            if member.loop:
                yield member.loop.next_at
            if member.hold:
                yield from (member.hold.recheck_at, caps.hold_ends(run, member.hold))

    return None if run.at_rest else min((at for at in deadlines() if at and at > now), default=None)


def user_is_unheard(run: RunState) -> bool:
    return any(
        post.kind in ("message", "amendment") and post.to == name
        for name in run.terms.names
        for post in run.unseen(name)
    )


def _end_delays(step: RunStep) -> None:
    for name, member in step.state.members.items():
        if member.delay and step.now >= member.delay.try_at:
            update_member(step, name, delay=None)


def _advance_claim(step: RunStep) -> None:
    run = step.state
    if not run.claim or run.claim.stage != "made" or _busy(run):
        return
    if user_is_unheard(run):
        step.update(claim=None)  # it was made about a goal that has since changed
    elif not run.behind_a_gate and not answered(run):
        step.update(claim=evolve(run.claim, stage="checking"))
        step.send(run.train, CheckTip())


def _hand_over(step: RunStep) -> None:
    """A turn's tasks and notes to others wait for its work, which they are likely to be about."""
    for name, member in step.state.members.items():
        if member.intent.hands_over and member.doing not in ("turn", "landing", "gated"):
            board = step.state.board.ripened(name)
            for to, text in member.intent.notes:
                board = board.posted(name, "note", text, to, step.now)
            step.update(board=board)
            update_member(step, name, intent=evolve(member.intent, notes=(), hands_over=False))


def _call(step: RunStep) -> None:
    run = step.state
    for name in to_call(run, step.now):
        calls = step.state.counts.calls + 1
        doing = "shelved" if run.halt and name != AUDITOR else "turn"
        update_counts(step, calls=calls)
        update_member(
            step, name, doing=doing, called=calls, saw=run.situation, intent=TurnEffects()
        )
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
