"""What needs the user: waits, their announcement, and logins."""

from collections.abc import Mapping

from attrs import field

from autodev.desk.answers import Verb
from autodev.desk.waits import Wait
from autodev.host.commands.base import Command
from autodev.machine.ports import Notification


class ListWaits(Command[list[Wait]], route="inbox"):
    """The open waits, of one project, of one run, or of all."""

    project: str | None = None
    run: str | None = None


class Answer(Command[Wait], route="answer"):
    """With no id, it is for the project's or the run's only pending gate or proposal."""

    verb: Verb
    id: str | None = None
    project: str | None = None
    run: str | None = None
    text: str = field(default="", repr=False)


class ClaimNotification(Command[Notification | None], route="claim"):
    id: int


class ReleaseNotification(Command[None], route="release"):
    id: int


class NotifyTest(Command[None], route="notifytest"):
    project: str | None = None


class BrowserLogin(Command[str], route="browserlogin"):
    """Show the page until the user closes its window. Its result is the profile that was saved."""

    url: str = field(repr=False)
    project: str | None = None
    profile: str | None = None
    run: str | None = None
    env: Mapping[str, str] | None = field(default=None, repr=False)
