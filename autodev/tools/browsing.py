"""The tools of computer use. A participant has them only in a run that enables it."""

from typing import Annotated, ClassVar

from attrs import asdict, frozen

from autodev.browser.calls import Action, BrowserCall
from autodev.config.validator import FieldRule
from autodev.tool_schema import Url, text, tool

_Target = Annotated[
    str, text("An element's ref in the latest snapshot, such as e5, or a CSS selector", 1_000)
]


@frozen
class BrowserTool:
    action: ClassVar[Action]

    def as_call(self) -> BrowserCall:
        return BrowserCall(action=self.action, **asdict(self))


@tool("browser_navigate")
class Navigate(BrowserTool):
    """Open a page in your own tab of the run's browser. Returns its snapshot."""

    action = "navigate"
    url: Url


@tool("browser_snapshot")
class Snapshot(BrowserTool):
    """Read your page as an outline of its text and controls, each with a ref."""

    action = "snapshot"
    offset: Annotated[int, FieldRule("A long page's nextOffset")] = 0


@tool("browser_click")
class Click(BrowserTool):
    """Click an element, and accept any dialog that it opens. Returns the new snapshot."""

    action = "click"
    target: _Target


@tool("browser_type")
class Type(BrowserTool):
    """Replace a field's text, or pick a drop-down's option. Returns the new snapshot."""

    action = "type"
    target: _Target
    text: Annotated[str, FieldRule("What the field should hold", 20_000)]
    submit: Annotated[bool, FieldRule("Press Enter afterwards")] = False


@tool("browser_screenshot")
class Screenshot(BrowserTool):
    """See the visible part of your page, after scrolling to any target. `path` is a PNG file."""

    action = "screenshot"
    target: _Target = ""


@tool("browser_console")
class Console(BrowserTool):
    """Read your tab's console messages, uncaught errors and dialogs since you last did."""

    action = "console"
