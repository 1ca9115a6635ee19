"""Cars that the team builds on before the user has approved them.

The run owns the stack. The train tries each car on the head that it was last told of, and a car
whose head a denial has since taken away is simply tried again.
"""

from attrs import evolve

from autodev import events
from autodev.config.team import AUTODEV
from autodev.desk.waits import Wait
from autodev.runs.landing import gates
from autodev.runs.messages import CarReturned, CarStacked, FastForward, LandCar
from autodev.runs.repository import Handback
from autodev.runs.state import RunStep, StackedCar, post, update_member
from autodev.runs.team import turn_ends
from autodev.text import count, some


def gate_shelved(step: RunStep, gate: Wait) -> None:
    """No answer will come soon, so the car's author need not wait for one."""
    name, member = gate.participant, step.state.members[gate.participant]
    if member.doing == "gated" and member.work and member.work == gate.commit:
        update_member(step, name, doing="landing", early_answer=None)
        step.send(step.state.train, LandCar(name, member.work, member.gated_summary, shelved=True))


def gate_answered(step: RunStep, gate: Wait) -> None:
    """If the car is nowhere, a restore or another denial overtook the answer."""
    run, name = step.state, gate.participant
    for place, car in enumerate(run.stack):
        if (car.participant, car.car) == (name, gate.commit):
            if gate.state == "answered":
                approved = evolve(car, approved=True)
                step.update(stack=(*run.stack[:place], approved, *run.stack[place + 1 :]))
            else:
                _deny(step, place, gate)
            return
    member = run.members[name]
    if not member.work or member.work != gate.commit:
        return
    if member.doing == "landing":
        update_member(step, name, early_answer=gate)
    elif member.doing == "gated" and gate.state == "answered":
        update_member(step, name, doing="landing")
        step.send(run.train, LandCar(name, member.work, member.gated_summary, approved=True))
    elif member.doing == "gated":
        _send_back(step, gate)


def tried(step: RunStep, verdict: CarStacked | CarReturned) -> None:
    run, land = step.state, verdict.land
    answer = run.members[land.author].early_answer if land.shelved else None
    if answer and answer.state == "declined":
        _send_back(step, answer)
    elif isinstance(verdict, CarReturned):
        turn_ends.returned(step, verdict)
    elif verdict.on != run.head:
        step.send(run.train, land)
        return
    elif verdict.commit:
        _push(step, verdict, verdict.commit, approved=land.approved or bool(answer))
        return
    else:
        turn_ends.taken(step, land, verdict.check, adds_work=False)
    if land.shelved and not answer:
        gates.withdraw(step, land.car)


def land_approved(step: RunStep) -> None:
    """Each car was checked on the one below it, so the branch can move to any of them."""
    run = step.state
    held = next((n for n, car in enumerate(run.stack) if not car.approved), len(run.stack))
    if not held or run.motion != "moving":
        return
    step.update(tip=run.stack[held - 1].commit, stack=run.stack[held:])
    for car in run.stack[:held]:
        turn_ends.count_landing(step, car.participant, car.commit, car.summary, checked=car.checked)
    step.send(run.train, FastForward(step.state.tip))


def give_up(step: RunStep) -> None:
    """A run that has stopped leaves its stack where its other unlanded work is: in a worktree."""
    if step.state.stack:
        _hand_back(step, 0, step.state.stack[0].participant)


def _push(step: RunStep, verdict: CarStacked, commit: str, *, approved: bool) -> None:
    land, checked = verdict.land, bool(verdict.check and verdict.check.passed)
    needs_no_gate = approved or not land.shelved
    car = StackedCar(land.author, land.car, commit, land.summary, checked, needs_no_gate)
    step.update(stack=(*step.state.stack, car))
    if not approved:
        step.emit(events.CarStacked(land.author, commit, land.summary, checked))
    turn_ends.note_unchecked(step, land.author, verdict.check)
    turn_ends.taken(step, land, verdict.check, adds_work=True)


def _send_back(step: RunStep, gate: Wait) -> None:
    step.update(claim=None)  # the user has spoken, and it is not an audit's gap
    turn_ends.send_back(step, gate.participant, "denied", f"The user denied it{gates.reason(gate)}")


def _deny(step: RunStep, place: int, gate: Wait) -> None:
    """The later cars may depend on the denied one, so one participant gets them all."""
    run = step.state
    denied, *above = run.stack[place:]
    heir = run.or_the_lead(denied.participant)
    step.update(claim=None)
    gates.withdraw(step, *(car.car for car in above if not car.approved))
    for car in (denied, *above):
        turn_ends.announce_return(step, car.participant, "denied")
    what = f'{denied.participant}\'s work "{denied.summary}"'
    if above:
        later = some([f'{car.participant}\'s "{car.summary}"' for car in above], 20)
        what += f", with {count(len(above), 'later commit')} on top of it ({later}),"
    if len(run.terms.team) > 1:
        told = (
            f"The user denied stacked work. {what} is no longer in your worktree unless you are "
            f"{heir}, who has it all and will bring it back. Do not do it again."
        )
        post(step, AUTODEV, "unstacked", told)
    told = (
        f"{what} did not land. It is all in your worktree, as changes of your own: keep what "
        f"should still land. The user denied {'the first' if above else 'it'}{gates.reason(gate)}"
    )
    post(step, AUTODEV, "returned", told, heir)
    _hand_back(step, place, heir)


def _hand_back(step: RunStep, place: int, heir: str) -> None:
    run = step.state
    step.update(stack=run.stack[:place])
    handback = Handback(run.board.last_post, step.state.head, run.head)
    update_member(step, heir, handbacks=(*run.members[heir].handbacks, handback))
