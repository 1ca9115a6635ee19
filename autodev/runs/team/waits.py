"""What a run makes of its participants' waits, and of the user's answers."""

from autodev.config.team import AUTODEV, TOWER, USER
from autodev.desk.waits import Wait
from autodev.runs.board.rules import amend_goal, post
from autodev.runs.landing import gates, stack
from autodev.runs.messages import TowerPost
from autodev.runs.state import RunStep
from autodev.runs.team.rules import add_effects, set_waits
from autodev.runs.team.state import PendingWait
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


def wait_changed(step: RunStep, wait: Wait) -> None:
    run, name = step.state, wait.participant
    others = {id: pending for id, pending in run.team.waits.items() if id != wait.id}
    if not wait.unanswered:
        set_waits(step, others)
        if wait.state != "withdrawn":
            (stack.gate_answered if wait.commit else _post_answer)(step, wait)
    elif run.lifecycle.reason != "stopped":
        pending = PendingWait(name, wait.kind, wait.blocking, wait.text[:200], wait.commit)
        set_waits(step, {**others, wait.id: pending})
        if wait.commit and wait.state == "shelved":
            stack.gate_shelved(step, wait)
        if not wait.blocking and not wait.commit:
            add_effects(step, name, raised_card=True)
        # If it was shelved as it was raised, the tool's result has said so already.
        if wait.state == "shelved" and wait.id in run.team.waits and not wait.commit:
            told = f"Your {wait.kind} {wait.id} is shelved. {away_note(wait)}"
            post(step, AUTODEV, "shelved", told, run.config.or_the_lead(name))


def tower_posted(step: RunStep, message: TowerPost) -> None:
    if step.state.lifecycle.reason != "stopped":
        post(step, TOWER, message.kind, message.text, step.state.config.or_the_lead(message.to))


def away_note(wait: Wait) -> str:
    """Keeps an agent from taking the user's absence for a no or a yes."""
    return (
        "The user is away. They have not declined: the request is kept for them, and any answer "
        f"will come as a post. Do not ask again. {_MEANWHILE.get(wait.form, _ASSUME)}"
    )


def _post_answer(step: RunStep, wait: Wait) -> None:
    """Even an answer that a turn has heard is posted: that turn may yet be cut short."""
    run, name = step.state, wait.participant
    heard = wait.blocking and run.team.members[name].doing == "turn"
    to = None if heard else run.config.or_the_lead(name)
    about = f"{name}'s {wait.kind} {wait.id}: {head(wait.text, 1000)}\n\n"
    if wait.state == "declined":
        verb = "denied" if wait.form == "approval" else "declined"
        post(step, USER, "answer", f"{about}The user {verb} it{gates.reason(wait)}", to)
    elif wait.kind == "proposal":
        amend_goal(step, wait.text)
        post(step, USER, "amendment", f"{about}The user approved it: the goal has changed.", to)
    elif wait.basis:
        decided = f"The tower's answer: {wait.answer}\nIt follows the user's {wait.basis}"
        post(step, TOWER, "answer", about + decided, to)
    elif not wait.unattended:
        post(step, USER, "answer", f"{about}The user's answer: {wait.answer}", to)
