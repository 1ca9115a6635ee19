"""What a run makes of the turns that end and the cars that land or come back."""

from datetime import timedelta
from typing import Any

from attrs import evolve

from autodev import events
from autodev.config.team import AUDITOR, AUTODEV
from autodev.engines.chain import EngineDelay
from autodev.engines.provider import role_of
from autodev.runs.audit import rules as audit
from autodev.runs.caps import rules as caps
from autodev.runs.landing import checkpoints
from autodev.runs.lifecycle.schedule import halt
from autodev.runs.messages import CarLanded, CarReturned, Cost, LandCar, NoEngine, TurnEnded
from autodev.runs.repository import CheckResult
from autodev.runs.state import Claim, Halt, RunStep, Spend, post, update_counts, update_member
from autodev.text import one_line, some


def turn_ended(step: RunStep, turn: TurnEnded) -> None:
    member = step.state.members[turn.name]
    update_member(step, turn.name, doing="nothing", work=turn.car if turn.captured else member.work)
    if turn.car and turn.car == member.landed:  # handed back, and remade within the second
        update_member(step, turn.name, landed=None)
    if turn.captured and member.handbacks:
        _note_handbacks(step, turn)
    _pay(step, turn.cost)
    if turn.outcome == "ok" and turn.name != AUDITOR:
        update_counts(step, iterations=step.state.counts.iterations + 1)
    _announce(step, turn)
    _note_usability(step, turn)
    if turn.outcome != "ok":
        _cut_short(step, turn)
    elif turn.verdict:
        audit.conclude(step, turn.verdict)
    else:
        _iteration(step, turn)


def no_engine(step: RunStep, message: NoEngine) -> None:
    # It was called for a reason, which it keeps until it has had its turn.
    update_member(step, message.name, doing="nothing", delay=message.delay, resting=False)
    if not message.delay:
        troubles = step.state.troubles
        causes = [troubles.get(engine.key, "") for engine in step.state.chain(message.name)]
        detail = " ".join([f"No engine of {message.name}'s can be used.", *causes])
        _give_up(step, message.name, Halt("engines", detail))


def landed(step: RunStep, car: CarLanded) -> None:
    land = car.land
    step.update(tip=car.tip)
    if car.commit:
        checked = bool(car.check and car.check.passed)
        count_landing(step, land.author, car.commit, land.summary, checked=checked)
    if car.commit in (car.tip, None):
        note_unchecked(step, land.author, car.check)
    taken(step, land, car.check, adds_work=car.commit is not None)


def count_landing(step: RunStep, name: str, commit: str, summary: str, *, checked: bool) -> None:
    counts, tip = step.state.counts, step.state.tip
    update_counts(step, landed=counts.landed + 1, unchecked=counts.unchecked + (not checked))
    step.emit(events.CarLanded(name, commit, summary, checked, tip))


def note_unchecked(step: RunStep, name: str, check: CheckResult | None) -> None:
    if check and not check.passed:
        how = "was stacked" if step.state.stack else "landed"
        intro = f"{name}'s work {how} unchecked, because the branch has yet to pass the check."
        post(step, AUTODEV, "check", f"{intro} {audit.failure(check)}")


def taken(step: RunStep, land: LandCar, check: CheckResult | None, *, adds_work: bool) -> None:
    """The car is part of the head, and its author is free."""
    name = land.author
    update_member(step, name, doing="nothing", landed=land.car, work=None, returned=False)
    checkpoints.save(step, name, land.summary)
    finished_task = step.state.members[name].intent.finished_task
    _count_progress(step, name, adds_work and (not check or check.passed or finished_task))


def returned(step: RunStep, car: CarReturned) -> None:
    name = car.land.author
    if car.check:
        why = (
            "It was checked together with the latest work of the team, which is now there too. "
            f"The check runs again only once a file has changed. {audit.failure(car.check)}"
        )
        send_back(step, name, "check", why, output=car.check.output)
    else:
        why = f"It conflicts with the branch, or adds conflict markers, in {some(car.conflicts)}."
        send_back(step, name, "conflict", why, conflicts=list(car.conflicts))
    checkpoints.save(step, name, car.land.summary)


def send_back(step: RunStep, name: str, reason: str, why: str, **details: Any) -> None:
    update_member(step, name, doing="nothing", returned=True)
    announce_return(step, name, reason, **details)
    post(step, AUTODEV, "returned", f"Your work did not land, and is in your worktree. {why}", name)
    _count_progress(step, name, False)


def announce_return(step: RunStep, name: str, reason: str, **details: Any) -> None:
    step.emit(events.CarReturned(name, reason, **details))


def our_fault(step: RunStep, cause: str) -> None:
    errors = step.state.counts.errors + 1
    update_counts(step, errors=errors)
    if errors >= caps.MAX_ERRORS and not (step.state.halt and step.state.halt.interrupts):
        detail = f"{errors} steps in a row failed on AutoDev's side. The last: {cause}"
        halt(step, Halt("error", detail, interrupts=True))


def note_trouble(step: RunStep, about: str, text: str | None) -> None:
    others = {key: value for key, value in step.state.troubles.items() if key != about}
    step.update(troubles={**others, about: text} if text else others)


def _note_handbacks(step: RunStep, turn: TurnEnded) -> None:
    """Those from before the turn began are in its car."""
    handbacks = step.state.members[turn.name].handbacks
    owed = tuple(handback for handback in handbacks if handback.number > turn.seen)
    if owed != handbacks:
        update_member(step, turn.name, handbacks=owed, returned=True)


def _iteration(step: RunStep, turn: TurnEnded) -> None:
    run, name = step.state, turn.name
    member = run.members[name]
    intent = member.intent
    hold = caps.next_hold(run, member.hold, intent.hold, step.now) if intent.hold else None
    update_member(step, name, seen=turn.seen, cut_short=False, hold=hold, resting=not turn.car)
    if turn.withheld != member.withheld:
        update_member(step, name, withheld=turn.withheld)
        if turn.withheld:
            step.emit(events.RunWarning(audit.withholding(name, turn.withheld)))
    waits_for_more = hold or any(monitor.owner == name for monitor in run.monitors)
    if run.claim and run.claim.by == name and waits_for_more:
        step.update(claim=None)
    if intent.claim and not member.handbacks:  # or it was made in ignorance of a denial
        step.update(claim=Claim(by=name, engine=turn.engine, text=intent.claim))
    if turn.car:
        update_member(step, name, doing="landing")
        step.send(run.train, LandCar(name, turn.car, one_line(turn.text)))
    else:
        update_member(step, name, returned=False)
        checkpoints.save(step, name, turn.text)
        _count_progress(step, name, False)


def _cut_short(step: RunStep, turn: TurnEnded) -> None:
    if turn.reached_agent and turn.name != AUDITOR:
        update_member(step, turn.name, cut_short=True)
        checkpoints.save(step, turn.name, f"A turn that was cut short ({turn.outcome})")
    if turn.our_fault:
        our_fault(step, turn.text)
        again = step.now + timedelta(seconds=caps.error_wait_s(step.state.counts.errors))
        update_member(step, turn.name, delay=EngineDelay("retry", again, again))
    elif turn.gave_up:
        detail = f"{turn.name}'s turns keep failing. The last: {one_line(turn.text, 500)}"
        _give_up(step, turn.name, Halt("retries", detail))
    elif turn.name == AUDITOR and turn.cost.usd and caps.over_budget(step.state):
        # The cap lets the last audit through, but not retry after costly retry of it.
        _give_up(step, AUDITOR, caps.cap_reached(step.state, step.now))


def _give_up(step: RunStep, name: str, why: Halt | None) -> None:
    """An earlier halt stands, unless it is waiting for an audit that will not come."""
    earlier = step.state.halt
    if why and (not earlier or (name == AUDITOR and not earlier.interrupts)):
        halt(step, evolve(why, interrupts=name == AUDITOR))


def _count_progress(step: RunStep, name: str, progress: bool) -> None:
    member = step.state.members[name]
    held = member.hold and not member.hold.early  # or two could wake each other all night
    excused = held or member.loop or member.intent.raised_card
    fruitless = 0 if progress else step.state.counts.fruitless + (not excused)
    update_counts(step, fruitless=fruitless, errors=0)


def _pay(step: RunStep, cost: Cost) -> None:
    spend = step.state.spend
    step.update(
        spend=Spend(
            usd=round(spend.usd + cost.usd, 9),  # or ten dimes would not reach a dollar's cap
            metered_usd=round(spend.metered_usd + (cost.usd if cost.metered else 0), 9),
            unknown_turns=spend.unknown_turns + (not cost.known),
            dearest_turn_usd=max(spend.dearest_turn_usd, cost.usd),
        )
    )


def _note_usability(step: RunStep, turn: TurnEnded) -> None:
    """Each participant finds out for itself, and the user is told once."""
    engine, known = turn.engine, turn.engine.key in step.state.troubles
    if turn.outcome == "unusable":
        note_trouble(step, engine.key, f"{engine.label} is unusable: {one_line(turn.text, 500)}")
        if not known:
            step.emit(events.EngineUnusable(**engine.fields, cause=turn.text))
    elif turn.outcome == "ok" and known:
        note_trouble(step, engine.key, None)
        step.emit(events.EngineBack(**engine.fields))


def _announce(step: RunStep, turn: TurnEnded) -> None:
    run = step.state
    step.emit(
        events.TurnEnded(
            role=role_of(turn.name),
            participant=turn.name,
            turn=turn.number,
            **turn.engine.fields,
            outcome=turn.outcome,
            resets_at=turn.resets_at,
            text=turn.text,
            usd=turn.cost.reported,
            duration_s=turn.duration_s,
            spend_usd=run.spend.usd,
            unknown_turns=run.spend.unknown_turns,
            runtime_min=round(run.runtime_s / 60, 2),
        )
    )
