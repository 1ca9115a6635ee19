"""The tools that ask something of the user."""

from collections.abc import Callable, Mapping
from typing import Any

from autodev.runs.tool_calls import PostCall, ToolCall, WaitCall
from autodev.tools.catalog import Tool
from autodev.tools.schema import URL, Schema, fields, text

Given = Mapping[str, Any]

_WORDS = 4_000
_QUESTION = text("What to ask, with what the user needs to decide", _WORDS)
_REASON = text("Why it is needed", _WORDS)
_COMMAND = text("A command for the user to run", _WORDS)
_OPTIONS = {"type": "array", "maxItems": 20, "items": text("One possible answer", 500)}
_KEY = {**text("a variable's name, such as API_KEY", 200), "pattern": "^[A-Za-z_][A-Za-z0-9_]*$"}


def _blocking(
    name: str, purpose: str, schema: Schema, message: Callable[[Given], ToolCall]
) -> Tool:
    blocks = "Waits up to 15 minutes for the user; a later answer comes as a post."
    return Tool(
        name=name,
        role="participant",
        description=f"{purpose} {blocks}",
        schema=schema,
        message=message,
    )


def _questions(given: Given) -> WaitCall:
    first, *others = given["questions"]
    if others:
        return WaitCall(
            kind="ask_user_question", text="\n".join(map(_in_words, given["questions"]))
        )
    return WaitCall(
        kind="ask_user_question",
        text=first["question"],
        options=tuple(first.get("options") or ()),
        multi_select=bool(first.get("multiSelect")),
    )


def _in_words(question: Given) -> str:
    how = "any of" if question.get("multiSelect") else "one of"
    options = f" ({how}: {' / '.join(question['options'])})" if question.get("options") else ""
    return f"- {question['question']}{options}"


def _call_tower(given: Given) -> ToolCall:
    if given["why"] != "blocked":
        return PostCall(given["why"], given["message"])
    return WaitCall(
        kind="card",
        text=given["message"],
        blocking=False,
        options=tuple(given.get("options") or ()),
        command=given.get("command"),
        url=given.get("url"),
    )


_ONE_OF_SEVERAL = fields(
    {"question": _QUESTION}, {"options": _OPTIONS, "multiSelect": {"type": "boolean"}}
)

ASKING_TOOLS = (
    _blocking(
        "question",
        "Ask the user one question.",
        fields({"question": _QUESTION}, {"options": _OPTIONS}),
        lambda given: WaitCall(
            kind="question", text=given["question"], options=tuple(given.get("options") or ())
        ),
    ),
    _blocking(
        "ask_user_question",
        "Ask the user a few questions at once.",
        fields(
            {
                "questions": {
                    "type": "array",
                    "minItems": 1,
                    "maxItems": 4,
                    "items": _ONE_OF_SEVERAL,
                }
            },
            {},
        ),
        _questions,
    ),
    _blocking(
        "confirm",
        "Ask the user for a yes or a no. No answer in time counts as no.",
        fields({"text": _QUESTION}, {}),
        lambda given: WaitCall(kind="confirm", text=given["text"]),
    ),
    _blocking(
        "robot_hand",
        "Ask the user to run a command that you cannot. AutoDev never runs it.",
        fields({"command": _COMMAND, "reason": _REASON}, {}),
        lambda given: WaitCall(kind="robot_hand", text=given["reason"], command=given["command"]),
    ),
    _blocking(
        "secret_drop",
        "Ask the user for a secret. It is written to an env file, and you are not shown it.",
        fields(
            {
                "label": text("Which secret, and where the user can find it", _WORDS),
                "destination": text("An untracked env file in your worktree, such as .env", 500),
                "key": _KEY,
            },
            {},
        ),
        lambda given: WaitCall(
            kind="secret_drop",
            text=given["label"],
            destination=given["destination"],
            key=given["key"],
        ),
    ),
    _blocking(
        "link_request",
        "Ask the user's consent to connect to an outside party.",
        fields({"action": text("What you would do", _WORDS), "reason": _REASON}, {}),
        lambda given: WaitCall(kind="link_request", text=f"{given['action']}\n{given['reason']}"),
    ),
    _blocking(
        "browser_login",
        "Ask the user to log in on a web page, such as a command's device-login page.",
        fields({"url": URL}, {}),
        lambda given: WaitCall(kind="browser_login", text="Log in on this page.", url=given["url"]),
    ),
    Tool(
        name="call_tower",
        role="participant",
        description=(
            "Report a `milestone`, something `shared` with the team, or that you are `blocked`, "
            "which leaves the user a card. It returns at once; an answer comes as a post."
        ),
        schema=fields(
            {
                "message": text("What happened and, if you are blocked, what to do", _WORDS),
                "why": {"type": "string", "enum": ["milestone", "shared", "blocked"]},
            },
            {"options": _OPTIONS, "command": _COMMAND, "url": URL},
        ),
        message=_call_tower,
    ),
)
