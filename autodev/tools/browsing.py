"""The tools of computer use. A participant has them only in a run that enables it."""

from collections.abc import Mapping
from typing import Any

from autodev.browser.calls import Action, BrowserCall
from autodev.tools.catalog import Tool
from autodev.tools.schema import URL, Schema, fields, text

_TARGET = text("An element's ref in the latest snapshot, such as e5, or a CSS selector", 1_000)
_TEXT = {"type": "string", "description": "What the field should hold", "maxLength": 20_000}


def _tool(action: Action, description: str, schema: Schema) -> Tool:
    def message(given: Mapping[str, Any]) -> BrowserCall:
        return BrowserCall(action=action, **{k: v for k, v in given.items() if v is not None})

    return Tool(
        name=f"browser_{action}",
        role="participant",
        description=description,
        schema=schema,
        message=message,
        verbatim=True,
        shows_image=action == "screenshot",
    )


BROWSING_TOOLS = (
    _tool(
        "navigate",
        "Open a page in your own tab of the run's browser. Returns its snapshot.",
        fields({"url": URL}, {}),
    ),
    _tool(
        "snapshot",
        "Read your page as an outline of its text and controls, each with a ref.",
        fields({}, {"offset": {"type": "integer", "description": "A long page's nextOffset"}}),
    ),
    _tool(
        "click",
        "Click an element, and accept any dialog that it opens. Returns the new snapshot.",
        fields({"target": _TARGET}, {}),
    ),
    _tool(
        "type",
        "Replace a field's text, or pick a drop-down's option. Returns the new snapshot.",
        fields(
            {"target": _TARGET, "text": _TEXT},
            {"submit": {"type": "boolean", "description": "Press Enter afterwards"}},
        ),
    ),
    _tool(
        "screenshot",
        "See the visible part of your page, after scrolling to any target. `path` is a PNG file.",
        fields({}, {"target": _TARGET}),
    ),
    _tool(
        "console",
        "Read your tab's console messages, uncaught errors and dialogs since you last did.",
        fields({}, {}),
    ),
)
