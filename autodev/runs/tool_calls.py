"""The tools with which participants and the auditor act on their run, and the calls they make."""

from typing import Annotated, Literal

from attrs import frozen

from autodev.browser.calls import BrowserCall
from autodev.config.validator import FieldRule
from autodev.desk.waits import Kind
from autodev.runs.board.state import MAX_OPEN_TASKS, MAX_POST_CHARS
from autodev.tool_schema import text, tool

_Participant = Annotated[str, text("A participant's name", 100)]
_Gap = Annotated[str, text("What is missing", 2_000)]


@frozen
class PostCall:
    kind: Literal["note", "wait", "done", "milestone", "shared"]
    text: str
    to: str | None = None


@frozen(kw_only=True)
class WaitCall:
    """A `WaitRequest`, without the fields that say who is asking."""

    kind: Kind
    text: str
    blocking: bool = True
    options: tuple[str, ...] = ()
    multi_select: bool = False
    command: str | None = None
    url: str | None = None
    destination: str | None = None
    key: str | None = None


@tool("post")
class PostTool:
    """Write to the team's board. `note` informs. `wait` holds until something outside has
    happened. `done` claims that the whole goal is met, and starts the audit. `gate` asks the user
    to approve a step that cannot be undone, and `proposal` a change to the goal; both return at
    once, and the answer comes as a post."""

    kind: Literal["note", "wait", "done", "gate", "proposal"]
    text: Annotated[str, text("What to say", MAX_POST_CHARS)]
    to: _Participant | None = None

    def as_call(self) -> PostCall | WaitCall:
        if self.kind == "gate" or self.kind == "proposal":
            return WaitCall(kind=self.kind, text=self.text, blocking=False)
        return PostCall(self.kind, self.text, self.to)


@frozen
class NewTask:
    title: Annotated[str, text("What to do", 1_000)]
    for_: _Participant | None = None


@tool("tasks")
class TasksCall:
    """List the team's tasks, after adding, claiming or finishing any that you name."""

    add: Annotated[tuple[NewTask, ...], FieldRule(most=MAX_OPEN_TASKS)] = ()
    claim: Annotated[int, FieldRule("The id of a task that you take on")] | None = None
    finish: Annotated[int, FieldRule("The id of a task that is done")] | None = None


@tool("monitor")
class MonitorCall:
    """Run a slow shell command beyond this turn, and be woken when it exits."""

    command: Annotated[str, text("Run in your worktree")]


@tool("loop")
class LoopCall:
    """Be woken at intervals. A new loop replaces your last; everyMin 0 ends it."""

    every_min: float
    prompt: Annotated[str, text("What you will be told")]


@tool("verdict", "auditor")
class VerdictCall:
    """Say whether the goal is met and, if it is not, what is missing."""

    met: bool
    gaps: Annotated[tuple[_Gap, ...], FieldRule(most=50)] = ()


RunCall = PostCall | TasksCall | MonitorCall | LoopCall
ToolCall = RunCall | WaitCall | VerdictCall | BrowserCall
