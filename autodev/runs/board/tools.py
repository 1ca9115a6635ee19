"""What `post` and `tasks` do."""

from typing import Any

from attrs import evolve

from autodev.config.team import USER
from autodev.errors import BadInput
from autodev.runs.board.state import KEPT_POSTS, Task
from autodev.runs.state import RunState, RunStep, post, update_member
from autodev.runs.team import wakeups
from autodev.runs.tool_calls import BoardCall, LoopCall, MonitorCall, PostCall, TasksCall

_NOTES = {
    "wait": "End your turn now. You will get another to look again, or when a post is for you.",
    "done": "End your turn now. Your work will be committed and checked, and then audited.",
}


def use(step: RunStep, name: str, call: BoardCall) -> Any:
    match call:
        case PostCall():
            return _use_post(step, name, call)
        case TasksCall():
            return _use_tasks(step, name, call)
        case MonitorCall():
            return wakeups.use_monitor(step, name, call)
        case LoopCall():
            return wakeups.use_loop(step, name, call)


def _use_post(step: RunStep, name: str, call: PostCall) -> dict[str, Any]:
    if call.to != USER:
        _check_name(step.state, "to", call.to)
    if call.kind == "note" and call.to not in (None, USER):
        return _send_later(step, name, call)
    post(step, name, call.kind, call.text, call.to)
    if call.kind in _NOTES:
        claim, hold = (call.text, None) if call.kind == "done" else (None, call.text)
        _intend(step, name, claim=claim, hold=hold)
    return {"note": _NOTES.get(call.kind, "Posted.")}


def _send_later(step: RunStep, name: str, call: PostCall) -> dict[str, Any]:
    notes = step.state.members[name].intent.notes
    if len(notes) >= KEPT_POSTS:
        raise BadInput(f"to: a turn can address at most {KEPT_POSTS} notes.")
    _intend(step, name, notes=(*notes, (call.to, call.text)), hands_over=True)
    step.emit("post.added", author=name, kind=call.kind, to=call.to, text=call.text)
    return {"note": f"{call.to} gets it when your turn has ended and your work has been checked."}


def _use_tasks(step: RunStep, name: str, call: TasksCall) -> list[dict[str, Any]]:
    board = step.state.board
    for task in call.add:
        _check_name(step.state, "add.for", task.for_)
        board = board.with_task(task.title, task.for_, name)
        step.emit("task.added", id=board.last_task, participant=name, title=task.title)
        _intend(step, name, hands_over=True)
    if call.claim is not None:
        # The lead may take over from a teammate who is not at work, as when it has no engine.
        idle = [other for other, it in step.state.members.items() if it.doing == "nothing"]
        board = board.claimed(
            call.claim, name, take_from=idle if name == step.state.terms.lead else ()
        )
        step.emit("task.claimed", id=call.claim, participant=name)
    if call.finish is not None:
        board = board.finished(call.finish, name, is_lead=name == step.state.terms.lead)
        step.emit("task.finished", id=call.finish, participant=name)
        _intend(step, name, finished_task=True)
    if step.events:
        step.update(board=board)
    return [describe(task) for task in board.tasks]


def describe(task: Task) -> dict[str, Any]:
    state = "finished" if task.finished else "claimed" if task.holder else "open"
    return {
        "id": task.id,
        "title": task.title,
        "state": state,
        "for": task.meant_for,
        "holder": task.holder,
    }


def _intend(step: RunStep, name: str, **changes: Any) -> None:
    update_member(step, name, intent=evolve(step.state.members[name].intent, **changes))


def _check_name(run: RunState, argument: str, name: str | None) -> None:
    if name is not None and name not in run.terms.names:
        team = ", ".join(run.terms.names)
        raise BadInput(f"{argument}: there is no participant {name!r}; the team is {team}.")
