"""What a run makes of its participants' waits, and of the user's answers."""

from attrs import evolve

from autodev.config.team import AUTODEV, TOWER, USER
from autodev.desk.waits import Wait
from autodev.runs.landing import checkpoints, gates, stack
from autodev.runs.messages import LandCar, TowerPost
from autodev.runs.state import PendingWait, RunStep, post, update_member
from autodev.text import head

_OTHER_WORK = "Go on with other work, or end your turn if there is none."
_ASSUME = (
    "If a choice is easy to undo, make it yourself and say what you assumed. "
    f"Otherwise leave that part. {_OTHER_WORK}"
)
_MEANWHILE = {
    "consent": f"Take it as Escape, and do not do it yet. {_OTHER_WORK}",
    "approval": f"It is not approved, so do not act on it. {_OTHER_WORK}",
    "action": _OTHER_WORK,
    "secret": _OTHER_WORK,
}


def car_at_gate(step: RunStep, land: LandCar) -> None:
    update_member(step, land.author, doing="gated", returned=False, gated_summary=land.summary)
    checkpoints.save(step, land.author, land.summary)
    gates.put_up(step, land.author, land.car, land.summary)


def wait_changed(step: RunStep, wait: Wait) -> None:
    run, name = step.state, wait.participant
    others = {id: pending for id, pending in run.waits.items() if id != wait.id}
    if not wait.unanswered:
        step.update(waits=others)
        if wait.state != "withdrawn":
            (stack.gate_answered if wait.commit else _pass_on)(step, wait)
    elif not run.stopped:
        pending = PendingWait(name, wait.kind, wait.blocking, wait.text[:200], wait.commit)
        step.update(waits={**others, wait.id: pending})
        if wait.commit and wait.state == "shelved":
            stack.gate_shelved(step, wait)
        if not wait.blocking and not wait.commit:
            update_member(step, name, intent=evolve(run.members[name].intent, raised_card=True))
        # Of one that is shelved as it is raised, the tool's result has told it.
        if wait.state == "shelved" and wait.id in run.waits and not wait.commit:
            told = f"Your {wait.kind} {wait.id} is shelved. {away_note(wait)}"
            post(step, AUTODEV, "shelved", told, run.or_the_lead(name))


def passed_on(step: RunStep, message: TowerPost) -> None:
    if not step.state.stopped:
        post(step, TOWER, message.kind, message.text, step.state.or_the_lead(message.to))


def away_note(wait: Wait) -> str:
    """So that an agent takes the night neither for a no nor for a yes."""
    return (
        "The user is away. They have not declined: the request is kept for them, and any answer "
        f"will come as a post. Do not ask again. {_MEANWHILE.get(wait.form, _ASSUME)}"
    )


def _pass_on(step: RunStep, wait: Wait) -> None:
    """Even an answer that a turn has heard is posted: that turn may yet be cut short."""
    run, name = step.state, wait.participant
    heard = wait.blocking and run.members[name].doing == "turn"
    to = None if heard else run.or_the_lead(name)
    about = f"{name}'s {wait.kind} {wait.id}: {head(wait.text, 1000)}\n\n"
    if wait.state == "declined":
        verb = "denied" if wait.form == "approval" else "declined"
        post(step, USER, "answer", f"{about}The user {verb} it{gates.reason(wait)}", to)
    elif wait.kind == "proposal":
        step.update(amendments=(*run.amendments, wait.text))
        post(step, USER, "amendment", f"{about}The user approved it: the goal has changed.", to)
    elif wait.basis:
        decided = f"The tower's answer: {wait.answer}\nIt follows the user's {wait.basis}"
        post(step, TOWER, "answer", about + decided, to)
    elif not wait.unattended:
        post(step, USER, "answer", f"{about}The user's answer: {wait.answer}", to)
