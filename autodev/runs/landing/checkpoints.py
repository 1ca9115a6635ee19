"""Restore points. Each is an event, so that a run's state does not grow with them."""

from attrs import asdict

from autodev import events
from autodev.config.team import AUTODEV
from autodev.desk.desk import DESK, WithdrawWaits
from autodev.errors import AutoDevError
from autodev.runs.landing import gates
from autodev.runs.messages import RestoreCheckpoint, Rewind, Suspend
from autodev.runs.repository import Handback
from autodev.runs.state import Halt, RunStep, post, update_counts, update_member
from autodev.text import one_line


def save(step: RunStep, name: str | None, text: str) -> None:
    """The branch's tip, the stack, and each participant's work that has not landed."""
    run = step.state
    if name and not run.terms.settings.checkpoints:
        return
    number = run.counts.checkpoints + 1
    update_counts(step, checkpoints=number)
    work = {name: member.work for name, member in run.members.items() if member.work}
    step.emit(
        events.CheckpointSaved(
            number=number,
            participant=name,
            text=one_line(text),
            tip=run.tip,
            work=work,
            stack=[asdict(car) for car in run.stack],
            handbacks={
                name: [[handback.base, handback.top] for handback in member.handbacks]
                for name, member in run.members.items()
                if member.handbacks
            },
        )
    )


def restore(step: RunStep, order: RestoreCheckpoint) -> int:
    """The branch gains a commit that takes it back, so no history is rewritten."""
    run = step.state
    if run.stopped:
        raise AutoDevError(f"Run {run.id} has stopped, and cannot be restored.")
    if not run.at_rest or run.head != order.from_head:
        raise AutoDevError("The run went on meanwhile, so nothing was restored; try again.")
    for name, work in order.present.items():
        update_member(step, name, work=work, handbacks=())
    save(step, None, f"Before restoring checkpoint {order.number}")
    saved = step.state.counts.checkpoints
    for name, member in run.members.items():
        work, spans = order.work.get(name), order.handbacks.get(name, ())
        update_member(
            step,
            name,
            doing=member.doing if member.doing == "shelved" else "nothing",
            work=work,
            restore=(saved, work or order.to_tip),
            landed=None,
            returned=False,
            resting=False,
            cut_short=bool(work or spans),
            # Numbered for the post below, so that they are handed back anew.
            handbacks=tuple(Handback(run.board.last_post + 1, *span) for span in spans),
        )
    step.update(tip=order.to_tip, stack=order.stack)
    step.update(claim=None, halt=Halt("user", interrupts=True), motion="braking")
    step.emit(events.CheckpointRestored(order.number, saved, order.to_tip))
    told = (
        f"The user restored checkpoint {order.number}. The branch and every worktree are back as "
        "they were then, but the task list is not. Look at the files before you go on."
    )
    post(step, AUTODEV, "restore", told, run.terms.lead)
    step.send(DESK, WithdrawWaits(run.id, only_cars=True))
    for car in order.stack:
        gates.put_up(step, car.participant, car.car, car.summary)
    step.send(run.train, Rewind(order.to_tip))
    step.send(run.train, Suspend(interrupt=True))
    return saved
