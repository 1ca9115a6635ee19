"""What needs the user: waits, their announcement, and logins."""

from collections.abc import Mapping

from attrs import field

from autodev.desk.answers import Verb
from autodev.desk.waits import Wait
from autodev.host.commands.base import Command, command
from autodev.machine.ports import Notification


@command("inbox")
class ListWaits(Command[list[Wait]]):
    """The open waits, of one project or of all."""

    project: str | None = None


@command("answer")
class Answer(Command[Wait]):
    """With no id, it is for the project's only pending gate or proposal."""

    verb: Verb
    id: str | None = None
    project: str | None = None
    text: str = field(default="", repr=False)


@command("claim")
class ClaimNotification(Command[Notification | None]):
    id: int


@command("release")
class ReleaseNotification(Command[None]):
    id: int


@command("notifytest")
class NotifyTest(Command[None]):
    project: str | None = None


@command("browserlogin")
class BrowserLogin(Command[str]):
    """Show the page until the user closes its window. Its result is the profile that was saved."""

    url: str = field(repr=False)
    project: str | None = None
    profile: str | None = None
    run: str | None = None
    env: Mapping[str, str] | None = field(default=None, repr=False)
