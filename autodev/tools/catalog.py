"""Every tool: who may call it, what it takes, and the message that it becomes."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import frozen

from autodev.engines.provider import Role
from autodev.runs.board import MAX_OPEN_TASKS, MAX_POST_CHARS
from autodev.runs.messages import PostCall, TasksCall, ToolCall, VerdictCall
from autodev.tools.schema import Schema, fields, text


@frozen(kw_only=True)
class Tool:
    name: str
    role: Role
    description: str
    schema: Schema
    message: Callable[[Mapping[str, Any]], ToolCall]


_PARTICIPANT = text("A participant's name", 100)

TOOLS = (
    Tool(
        name="post",
        role="participant",
        description=(
            "Write to the team's board. `note` informs. `wait` holds until something outside has "
            "happened. `done` claims that the whole goal is met, and starts the audit."
        ),
        schema=fields(
            {
                "kind": {"type": "string", "enum": ["note", "wait", "done"]},
                "text": text("What to say", MAX_POST_CHARS),
            },
            {"to": _PARTICIPANT},
        ),
        message=lambda given: PostCall(given["kind"], given["text"], given.get("to")),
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
