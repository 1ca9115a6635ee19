"""What the host and the driver send each other, as lines of JSON."""

from attrs import field, frozen

from autodev.browser.calls import BrowserCall


@frozen(kw_only=True)
class DriverOptions:
    """The first line that the driver reads."""

    program: str
    headless: bool = True
    logins: str | None = None
    """The file of saved logins to start with."""
    saves: bool = False
    """Whether changes to the logins are written back."""
    screenshots: str = ""
    login_url: str | None = field(default=None, repr=False)
    """If set, the driver takes no requests, and shows this page until the user closes it."""


@frozen
class Request:
    id: int
    participant: str
    call: BrowserCall


@frozen(kw_only=True)
class Response:
    """The answer to the request with this id. Secrets are not yet redacted."""

    id: int = 0
    error: str | None = None
    url: str = ""
    title: str = ""
    text: str = ""
    """The snapshot, or the console."""
    status: int | None = None
    path: str | None = None
