"""What `post` and `tasks` do."""

from typing import Any

from autodev import events
from autodev.config.team import USER
from autodev.errors import BadInput
from autodev.runs.board.rules import post
from autodev.runs.board.state import KEPT_POSTS, Task
from autodev.runs.state import RunState, RunStep
from autodev.runs.team.rules import add_effects
from autodev.runs.tool_calls import PostCall, TasksCall

_NOTES = {
    "wait": "End your turn now. You will get another to look again, or when a post is for you.",
    "done": "End your turn now. Your work will be committed and checked, and then audited.",
}


def use_post(step: RunStep, name: str, call: PostCall) -> dict[str, Any]:
    if call.to != USER:
        _check_name(step.state, "to", call.to)
    if call.kind == "note" and call.to not in (None, USER):
        return _send_later(step, name, call)
    post(step, name, call.kind, call.text, call.to)
    if call.kind in _NOTES:
        claim, hold = (call.text, None) if call.kind == "done" else (None, call.text)
        add_effects(step, name, claim=claim, hold=hold)
    return {"note": _NOTES.get(call.kind, "Posted.")}


def _send_later(step: RunStep, name: str, call: PostCall) -> dict[str, Any]:
    notes = step.state.team.members[name].effects.notes
    if len(notes) >= KEPT_POSTS:
        raise BadInput(f"to: a turn can address at most {KEPT_POSTS} notes.")
    add_effects(step, name, notes=(*notes, (call.to, call.text)), hands_over=True)
    step.emit(events.PostAdded(name, call.kind, call.to, call.text))
    return {"note": f"{call.to} gets it when your turn has ended and your work has been checked."}


def use_tasks(step: RunStep, name: str, call: TasksCall) -> list[dict[str, Any]]:
    board = step.state.board
    for task in call.add:
        _check_name(step.state, "add.for", task.for_)
        board = board.with_task(task.title, task.for_, name)
        step.emit(events.TaskAdded(board.last_task, name, task.title))
        add_effects(step, name, hands_over=True)
    if call.claim is not None:
        # The lead may take over from a teammate who is not at work, as when it has no engine.
        idle = step.state.team.doing("nothing")
        board = board.claimed(
            call.claim, name, take_from=idle if name == step.state.config.lead else ()
        )
        step.emit(events.TaskClaimed(call.claim, name))
    if call.finish is not None:
        board = board.finished(call.finish, name, is_lead=name == step.state.config.lead)
        step.emit(events.TaskFinished(call.finish, name))
        add_effects(step, name, finished_task=True)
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


def _check_name(run: RunState, argument: str, name: str | None) -> None:
    if name is not None and name not in run.config.names:
        team = ", ".join(run.config.names)
        raise BadInput(f"{argument}: there is no participant {name!r}; the team is {team}.")
