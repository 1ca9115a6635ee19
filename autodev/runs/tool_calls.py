"""What a participant's or an auditor's tool calls become, once their arguments are checked."""

from typing import Literal

from attrs import frozen

from autodev.browser.calls import BrowserCall
from autodev.desk.waits import Kind


@frozen
class PostCall:
    kind: Literal["note", "wait", "done", "milestone", "shared"]
    text: str
    to: str | None = None


@frozen
class TasksCall:
    add: tuple[tuple[str, str | None], ...] = ()
    claim: int | None = None
    finish: int | None = None


@frozen
class VerdictCall:
    met: bool
    gaps: tuple[str, ...] = ()


@frozen
class MonitorCall:
    command: str


@frozen
class LoopCall:
    every_min: float
    prompt: str


@frozen(kw_only=True)
class WaitCall:
    """A `Request`, less who makes it."""

    kind: Kind
    text: str
    blocking: bool = True
    options: tuple[str, ...] = ()
    multi_select: bool = False
    command: str | None = None
    url: str | None = None
    destination: str | None = None
    key: str | None = None


BoardCall = PostCall | TasksCall | MonitorCall | LoopCall
ToolCall = BoardCall | WaitCall | VerdictCall | BrowserCall
