"""How a run is paused, resumed, spoken to and ended, and how it comes through a restart."""

from collections.abc import Collection

from attrs import evolve

from autodev import events
from autodev.config.team import AUDITOR, USER
from autodev.desk.desk import DESK, WithdrawWaits
from autodev.errors import AutoDevError
from autodev.runs.caps import rules as caps
from autodev.runs.landing import stack
from autodev.runs.lifecycle.schedule import carry_on, halt
from autodev.runs.state import (
    ENDINGS,
    Halt,
    Hold,
    Member,
    RunConfig,
    RunStep,
    post,
    update_counts,
    update_member,
)
from autodev.runs.team.wakeups import end_monitors


def seat_team(step: RunStep) -> None:
    """Give newcomers a slot each, and free whatever those who left were holding."""
    run = step.state
    names, members = [*run.terms.names, AUDITOR], dict(run.members)
    for name in names:
        members.setdefault(name, Member(slot=len(members) + 1))
    step.update(members=members)
    for name in (name for name in members if name not in names):
        step.update(board=step.state.board.released([name]))
        update_member(step, name, hold=None, delay=None, loop=None)
        if members[name].doing == "shelved":
            step.withdrawn_from.append(run.address(name))
            update_member(step, name, doing="nothing")


def pause(step: RunStep) -> None:
    _refuse_if_over(step)
    run = step.state
    if not run.at_rest and not (run.halt and run.halt.interrupts):
        halt(step, Halt("user", interrupts=True))


def stop(step: RunStep) -> None:
    _refuse_if_over(step)
    halt(step, Halt("stopped", interrupts=True))
    if step.state.at_rest:
        come_to_rest(step)


def come_to_rest(step: RunStep) -> None:
    why = step.state.halt
    assert why
    now_reached = caps.cap_reached(step.state, step.now)
    if now_reached and now_reached.reason == why.reason:  # with what the last turns added
        why = now_reached
    step.update(halt=why, motion="at rest", waiting=None, waiting_until=None)
    end_monitors(step)
    if why.reason == "stopped":
        stack.give_up(step)
        step.update(waits={})
        step.send(DESK, WithdrawWaits(step.state.id))
    if why.reason in ENDINGS:
        step.emit(events.RunStopped() if why.reason == "stopped" else events.RunCompleted())
    else:
        step.emit(events.RunPaused(why.reason, why.detail))


def say(step: RunStep, text: str) -> None:
    _refuse_if_over(step, ("stopped",))
    post(step, USER, "message", text, to=step.state.terms.lead)


def resume(step: RunStep, terms: RunConfig, *, reopening: bool = False) -> str | None:
    """Lift a pause, or call off one that is coming, or return why not.

    Only a message reopens a completed run.
    """
    _refuse_if_over(step, ("stopped",) if reopening else ENDINGS)
    run = step.state
    if not run.halt:
        return None
    if not terms.until and run.terms.until and run.terms.until > step.now:
        terms = evolve(terms, until=run.terms.until)
    if cap := caps.cap_reached(evolve(run, terms=terms), step.now):
        step.update(halt=cap)
        if run.at_rest and cap.reason != run.halt.reason:
            come_to_rest(step)
        return cap.detail
    if run.at_rest and run.claim:  # the check may be another by now
        step.update(claim=evolve(run.claim, stage="made", check=None))
    step.update(terms=terms)
    seat_team(step)
    _clear_counts(step)
    _readdress_user(step, run.terms.lead)
    for name, member in step.state.members.items():
        hold = member.hold and Hold(step.now, step.now, 0, member.hold.text)
        update_member(step, name, delay=None, hold=hold, saw="")
    carry_on(step)
    step.emit(events.RunResumed())
    return None


def restarted(step: RunStep, metered: Collection[str]) -> None:
    """Engines have forgotten who waits for them, and the environment is another process's."""
    end_monitors(step)
    run = step.state
    for name, member in run.members.items():
        if member.delay:
            update_member(step, name, delay=None)
    used = {engine.provider for engine in run.terms.engines}
    newly = sorted(used & set(metered) - set(run.terms.metered))
    if newly and run.motion == "moving" and not (run.halt and run.halt.interrupts):
        detail = (
            f"AutoDev was restarted with an API key that would make {' and '.join(newly)} "
            "metered. Resume the run from an environment that has the keys you mean to use."
        )
        halt(step, Halt("engines", detail, interrupts=True))


def _clear_counts(step: RunStep) -> None:
    """Whichever would pause the run again at once, whether or not it was the first to."""
    counts, settings = step.state.counts, step.state.terms.settings
    update_counts(
        step,
        errors=0,
        gaps=0 if counts.gaps > settings.max_accept_checks else counts.gaps,
        fruitless=0 if counts.fruitless >= caps.MAX_FRUITLESS else counts.fruitless,
    )


def _readdress_user(step: RunStep, old_lead: str) -> None:
    """The user speaks to the lead, whoever that now is."""
    board, lead = step.state.board, step.state.terms.lead
    if lead != old_lead:
        posts = tuple(evolve(p, to=lead) if p.kind == "message" else p for p in board.posts)
        step.update(board=evolve(board, posts=posts))


def _refuse_if_over(step: RunStep, endings: Collection[str] = ENDINGS) -> None:
    run = step.state
    if run.halt and run.halt.reason in endings:
        raise AutoDevError(f"Run {run.id} has {run.halt.reason}; start a new one with a goal.")
