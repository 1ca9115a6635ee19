"""What a tool is, and those that concern only the run: what each takes, and becomes."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import frozen

from autodev.engines.provider import Role
from autodev.runs.board.state import MAX_OPEN_TASKS, MAX_POST_CHARS
from autodev.runs.tool_calls import (
    LoopCall,
    MonitorCall,
    PostCall,
    TasksCall,
    ToolCall,
    VerdictCall,
    WaitCall,
)
from autodev.tools.schema import Schema, fields, text
from autodev.towers.calls import MainTowerCall, TowerCall

AnyCall = ToolCall | TowerCall | MainTowerCall


@frozen(kw_only=True)
class Tool:
    name: str
    role: Role
    description: str
    schema: Schema
    message: Callable[[Mapping[str, Any]], AnyCall]
    verbatim: bool = False
    """Its arguments are written down nowhere, so a secret in them is passed on as it is."""
    shows_image: bool = False
    """Its result's `path` is a PNG file."""


_PARTICIPANT = text("A participant's name", 100)


def _post(given: Mapping[str, Any]) -> ToolCall:
    if given["kind"] in ("gate", "proposal"):
        return WaitCall(kind=given["kind"], text=given["text"], blocking=False)
    return PostCall(given["kind"], given["text"], given.get("to"))


BOARD_TOOLS = (
    Tool(
        name="post",
        role="participant",
        description=(
            "Write to the team's board. `note` informs. `wait` holds until something outside has "
            "happened. `done` claims that the whole goal is met, and starts the audit. `gate` "
            "asks the user to approve a step that cannot be undone, and `proposal` a change to the "
            "goal; both return at once, and the answer comes as a post."
        ),
        schema=fields(
            {
                "kind": {"type": "string", "enum": ["note", "wait", "done", "gate", "proposal"]},
                "text": text("What to say", MAX_POST_CHARS),
            },
            {"to": _PARTICIPANT},
        ),
        message=_post,
    ),
    Tool(
        name="tasks",
        role="participant",
        description="List the team's tasks, after adding, claiming or finishing any that you name.",
        schema=fields(
            {},
            {
                "add": {
                    "type": "array",
                    "maxItems": MAX_OPEN_TASKS,
                    "items": fields({"title": text("What to do", 1_000)}, {"for": _PARTICIPANT}),
                },
                "claim": {"type": "integer", "description": "The id of a task that you take on"},
                "finish": {"type": "integer", "description": "The id of a task that is done"},
            },
        ),
        message=lambda given: TasksCall(
            tuple((task["title"], task.get("for")) for task in given.get("add") or ()),
            given.get("claim"),
            given.get("finish"),
        ),
    ),
    Tool(
        name="monitor",
        role="participant",
        description="Run a slow shell command beyond this turn, and be woken when it exits.",
        schema=fields({"command": text("Run in your worktree", 4_000)}, {}),
        message=lambda given: MonitorCall(given["command"]),
    ),
    Tool(
        name="loop",
        role="participant",
        description="Be woken at intervals. A new loop replaces your last; everyMin 0 ends it.",
        schema=fields(
            {"everyMin": {"type": "number"}, "prompt": text("What you will be told", 4_000)}, {}
        ),
        message=lambda given: LoopCall(given["everyMin"], given["prompt"]),
    ),
    Tool(
        name="verdict",
        role="auditor",
        description="Say whether the goal is met and, if it is not, what is missing.",
        schema=fields(
            {"met": {"type": "boolean"}},
            {"gaps": {"type": "array", "maxItems": 50, "items": text("What is missing", 2_000)}},
        ),
        message=lambda given: VerdictCall(given["met"], tuple(given.get("gaps") or ())),
    ),
)
