"""What the host and the driver say to each other, as lines of JSON."""

from typing import Literal

from attrs import field, frozen

Action = Literal["navigate", "snapshot", "click", "type", "screenshot", "console"]

CALL_S = 60
"""After this the driver gives up on a call, and closes its tab."""


@frozen(kw_only=True)
class Launch:
    """The driver's first line."""

    program: str
    headless: bool = True
    logins: str | None = None
    """The file of the logins that it starts with."""
    saves: bool = False
    """Whether its changes to them are written back."""
    screenshots: str = ""
    login_url: str | None = field(default=None, repr=False)
    """With this it takes no calls, but shows the page until the user closes it."""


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
    """The answer to an order. It has yet to be blanked."""

    id: int = 0
    error: str | None = None
    url: str = ""
    title: str = ""
    text: str = ""
    """The snapshot, or the console."""
    status: int | None = None
    path: str | None = None
