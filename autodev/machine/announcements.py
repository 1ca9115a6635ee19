"""Which events are worth a message, and what it says: what happened, and what answers it."""

from pathlib import PurePath

from autodev.events import SWITCHES, Event
from autodev.machine.ports import Kind, Notification
from autodev.runs.state import RunState
from autodev.text import count, head, one_line, plain

EVENTS = ("run.completed", "run.paused", "wait.opened", "engine.unusable", *SWITCHES)
_ROOM = 900
"""Characters of an agent's text. At four bytes each, the command after them still fits."""


def announcement(event: Event, run: RunState, *, away: bool) -> Notification | None:
    said = event.fields
    kind: Kind
    match event.event:
        case "run.completed":
            landed = f"{count(run.counts.landed, 'commit')} on {run.branch}"
            landed += f", with {', '.join(run.waits)} unanswered" if run.waits else ""
            kind, message = (
                "finished",
                f"The audit passed: {landed}. Review it with `autodev diff`.",
            )
        case "run.paused" if said["reason"] != "user":
            why = one_line(said["detail"], _ROOM)
            kind, message = "stopped", f"The run paused. {why}\nGo on with `autodev start`."
        case "wait.opened":
            options = [f"{number}. {option}" for number, option in enumerate(said["options"], 1)]
            particulars = filter(None, [said["command"], said["url"]])
            asked = head(plain("\n".join([said["text"], *particulars, *options])), _ROOM)
            intro = f"{said['id']}, {said['participant']}'s {said['kind']}"
            kind, message = (
                "needs-you",
                f"{intro}: {asked}\n{said['todo']} `autodev inbox` shows it all.",
            )
        case "engine.unusable":
            why = f"{said['engine']} is unusable: {one_line(said['cause'], _ROOM)}"
            kind, message = "needs-you", f"{why}\nOnce it is mended, check with `autodev doctor`."
        case _:
            return None
    if away and kind == "needs-you":  # it is for the morning list
        return None
    return Notification(
        id=event.seq,
        kind=kind,
        title=title(run.project),
        message=message,
        project=run.project,
        silent=away,
    )


def title(project: str | None) -> str:
    return f"AutoDev · {PurePath(project).name}" if project else "AutoDev"
