"""What the host and the driver say to each other, as lines of JSON."""

from typing import Literal

from attrs import field, frozen

Action = Literal["navigate", "snapshot", "click", "type", "screenshot", "console"]

CALL_S = 60
"""After this many seconds the driver gives up on a call, and closes its tab."""


@frozen(kw_only=True)
class Launch:
    """The first line that the host sends: how to start the browser."""

    program: str
    headless: bool = True
    logins: str | None = None
    """The file of saved logins to start with."""
    saves: bool = False
    """Whether changes to the logins are written back to that file."""
    screenshots: str = ""
    login_url: str | None = field(default=None, repr=False)
    """If set, the driver takes no calls, and shows this page until the user closes it."""


@frozen(kw_only=True)
class BrowserCall:
    action: Action
    url: str = field(default="", repr=False)
    target: str = ""
    text: str = field(default="", repr=False)
    submit: bool = False
    offset: int = 0


@frozen
class Order:
    id: int
    participant: str
    call: BrowserCall


@frozen(kw_only=True)
class Seen:
    """The driver's answer to an `Order`. Secrets in it have not been redacted yet."""

    id: int = 0
    error: str | None = None
    url: str = ""
    title: str = ""
    text: str = ""
    """The snapshot, or the console."""
    status: int | None = None
    path: str | None = None
