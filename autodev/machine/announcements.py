"""Which events are worth a message, and what it says: what happened, and what answers it."""

from pathlib import PurePath

from autodev import events
from autodev.events import Event
from autodev.machine.ports import Kind, Notification
from autodev.runs.state import RunState
from autodev.text import count, head, one_line, plain

ANNOUNCED = (events.RunCompleted, events.RunPaused, events.WaitOpened, events.EngineUnusable)
_ROOM = 900
"""Characters of an agent's text. At four bytes each, the command after them still fits."""


def announcement(event: Event, run: RunState, *, away: bool) -> Notification | None:
    kind: Kind
    match event.data:
        case events.RunCompleted():
            landed = f"{count(run.landing.landed, 'commit')} on {run.branch}"
            landed += f", with {', '.join(run.team.waits)} unanswered" if run.team.waits else ""
            kind, message = (
                "finished",
                f"The audit passed: {landed}. Review it with `autodev diff --run {run.id}`.",
            )
        case events.RunPaused(reason, detail) if reason != "user":
            why = one_line(detail, _ROOM)
            kind, message = (
                "stopped",
                f"The run paused. {why}\nGo on with `autodev start --run {run.id}`.",
            )
        case events.WaitOpened() as wait:
            options = [f"{number}. {option}" for number, option in enumerate(wait.options, 1)]
            particulars = filter(None, [wait.command, wait.url])
            asked = head(plain("\n".join([wait.text, *particulars, *options])), _ROOM)
            intro = f"{wait.id}, {wait.participant}'s {wait.kind}"
            kind, message = (
                "needs-you",
                f"{intro}: {asked}\n{wait.todo} `autodev inbox` shows it all.",
            )
        case events.EngineUnusable(engine=engine, cause=cause):
            why = f"{engine} is unusable: {one_line(cause, _ROOM)}"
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
