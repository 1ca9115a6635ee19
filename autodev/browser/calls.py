"""A participant's call to the browser."""

from typing import Literal

from attrs import field, frozen

Action = Literal["navigate", "snapshot", "click", "type", "screenshot", "console"]

CALL_S = 60
"""After this many seconds the driver gives up on a call, and closes its tab."""


@frozen(kw_only=True)
class BrowserCall:
    action: Action
    url: str = field(default="", repr=False)
    target: str = ""
    text: str = field(default="", repr=False)
    submit: bool = False
    offset: int = 0
