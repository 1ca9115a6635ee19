"""The one API. The library hands these to the host in process; everyone else sends them as JSON."""

from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Generic, Protocol, TypeVar

from attrs import Factory, field, frozen

from autodev.config.team import Teammate
from autodev.desk.answers import Verb
from autodev.desk.waits import Wait
from autodev.events import Event
from autodev.machine.ports import Notification
from autodev.night.auto import Auto
from autodev.night.chat import Exchange
from autodev.night.morning import Morning
from autodev.runs.repository import Advice, Check, Snapshot
from autodev.runs.state import Terms
from autodev.runs.status import Status
from autodev.towers.memory import Entry
from autodev.towers.purse import TowerTerms

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Command(Generic[R_co]):
    """Its result is an `R`."""


@frozen(kw_only=True)
class Given:
    """What a run takes from whoever starts or resumes it.

    Empty `config` and `team` mean the files. On a resume, None keeps what was given before.
    """

    env: Mapping[str, str] | None = field(default=None, repr=False)
    config: Mapping[str, Any] | None = field(default=None, repr=False)
    team: tuple[Mapping[str, Any], ...] | None = None
    until: datetime | None = None


@frozen(kw_only=True)
class Plan:
    """What a run would start from."""

    draft: str
    project: str
    terms: Terms
    unreadable: tuple[str, ...]
    """The warnings that say a settings file was read as empty."""
    snapshot: Snapshot
    advice: Advice


@frozen
class Draft(Command[Plan]):
    """Take the snapshot. With no goal, the draft can be tried but not begun."""

    project: str
    goal: str | None
    given: Given = Given()


@frozen
class SetUp(Command[Check | None]):
    draft: str


@frozen
class Verify(Command[Check | None]):
    draft: str


@frozen
class Discard(Command[None]):
    draft: str


@frozen
class Begin(Command[Status]):
    draft: str


@frozen
class Latest(Command[Status]):
    project: str


@frozen
class Overview(Command[list[Status]]):
    """Each project's latest run."""


@frozen
class Look(Command[Status]):
    run: str


@frozen
class Resume(Command[Status]):
    run: str
    given: Given = Given()


@frozen
class Say(Command[Status]):
    run: str
    text: str
    given: Given = Given()


@frozen
class Pause(Command[Status]):
    run: str


@frozen
class Stop(Command[Status]):
    run: str


@frozen
class Diff(Command[bytes]):
    run: str
    car: str | None = None
    """One that waits at a gate, instead of all that has landed."""


@frozen
class Apply(Command[tuple[str, ...]]):
    run: str


@frozen
class Replay(Command[int]):
    run: str
    branch: str


@frozen
class Unlanded(Command[dict[str, str]]):
    """The worktrees that hold work which has not landed, by participant."""

    run: str


@frozen
class Cleaned:
    removed: int
    kept: tuple[str, ...]
    """Worktrees that hold work which has not landed."""


@frozen
class Clean(Command[Cleaned]):
    project: str
    force: bool = False


@frozen
class Inbox(Command[list[Wait]]):
    """The open waits, of one project or of all."""

    project: str | None = None


@frozen(kw_only=True)
class Answer(Command[Wait]):
    """With no id, it is for the project's only pending gate or proposal."""

    verb: Verb
    id: str | None = None
    project: str | None = None
    text: str = field(default="", repr=False)


@frozen(kw_only=True)
class Checkpoint:
    number: int
    at: datetime
    participant: str | None
    text: str
    tip: str
    work: Mapping[str, str]
    """Each participant's work that had not landed, as a commit."""
    stack: Sequence[Mapping[str, Any]] = ()
    """The cars that were stacked on the tip, lowest first."""
    handbacks: Mapping[str, Sequence[Sequence[str]]] = Factory(dict)
    """Denied work that was on its way to a participant, as pairs of a base and a top commit."""


@frozen
class Checkpoints(Command[list[Checkpoint]]):
    run: str


@frozen
class Restore(Command[int]):
    """Its result is the number of the checkpoint that undoes it."""

    run: str
    number: int


@frozen
class Claim(Command[Notification | None]):
    id: int


@frozen
class Release(Command[None]):
    id: int


@frozen
class NotifyTest(Command[None]):
    project: str | None = None


@frozen
class BrowserLogin(Command[str]):
    """Show the page until the user closes its window. Its result is the profile that was saved."""

    url: str = field(repr=False)
    project: str | None = None
    profile: str | None = None
    run: str | None = None
    env: Mapping[str, str] | None = field(default=None, repr=False)


@frozen(kw_only=True)
class KeyView:
    name: str
    value: Any
    source: str
    scope: str
    expected: str
    choices: tuple[str, ...]
    secret: bool


@frozen
class ConfigView:
    keys: tuple[KeyView, ...]
    problems: tuple[str, ...]


@frozen
class ConfigLook(Command[ConfigView]):
    project: str | None = None


@frozen
class ConfigSet(Command[ConfigView]):
    name: str
    text: str = field(repr=False)
    project: str | None = None


@frozen
class ConfigUnset(Command[ConfigView]):
    name: str
    project: str | None = None


@frozen
class TeamLook(Command[tuple[Teammate, ...]]):
    project: str


@frozen
class TeamAdd(Command[tuple[Teammate, ...]]):
    project: str
    name: str
    provider: str
    role: str = ""


@frozen
class TeamPin(Command[tuple[Teammate, ...]]):
    project: str
    name: str
    model: str | None = None
    effort: str | None = None


@frozen
class TeamRemove(Command[tuple[Teammate, ...]]):
    project: str
    name: str


@frozen(kw_only=True)
class TowerGiven:
    """What the towers take from the user. With no `tower`, the home's tower.json is read."""

    env: Mapping[str, str] | None = field(default=None, repr=False)
    tower: Mapping[str, Any] | None = None


@frozen
class AutoLook(Command[Auto]):
    pass


@frozen
class AutoDraft(Command[Auto]):
    given: TowerGiven = TowerGiven()


@frozen
class AutoConfirm(Command[Auto]):
    given: TowerGiven = TowerGiven()


@frozen
class AutoOn(Command[Auto]):
    given: TowerGiven = TowerGiven()


@frozen
class AutoOff(Command[Morning]):
    pass


@frozen
class AutoReport(Command[Morning]):
    pass


@frozen(kw_only=True)
class TowerStatus:
    open: bool
    working_on: str | None
    """The engine of its turn."""
    held_up: str | None
    """Why a notice is waiting."""
    terms: TowerTerms
    spend_usd: float
    """All towers', in the latest night."""
    chat: tuple[Exchange, ...]


@frozen
class TowerLook(Command[TowerStatus]):
    pass


@frozen
class TowerOpen(Command[TowerStatus]):
    given: TowerGiven = TowerGiven()


@frozen
class TowerClose(Command[TowerStatus]):
    pass


@frozen(kw_only=True)
class Reply:
    text: str
    refusals: tuple[str, ...] = ()
    """Why the host did not switch auto mode, in its own words."""
    auto: Auto
    to_confirm: tuple[Entry, ...] = ()
    """What the main tower has just written down."""
    morning: Morning | None = None
    """If the message ended a night."""


@frozen
class TowerSay(Command[Reply]):
    text: str
    project: str | None = None
    given: TowerGiven = TowerGiven()


@frozen
class Recall(Command[list[Entry]]):
    """The entries that hold for one project, the machine's among them; or all."""

    project: str | None = None


@frozen
class Remember(Command[Entry]):
    text: str
    project: str | None = None


@frozen
class ConfirmEntry(Command[Entry]):
    id: str


@frozen
class Forget(Command[Entry]):
    id: str


COMMANDS: Mapping[str, type[Command[Any]]] = {
    name.lower(): kind
    for name, kind in globals().items()
    if isinstance(kind, type) and Command in kind.__bases__
}


class Commander(Protocol):
    """A host, in this process or another."""

    async def execute(self, command: Command[R]) -> R: ...

    def events(self, run: str | None, after: int, *, follow: bool) -> AsyncIterator[Event]:
        """Following a run ends when it comes to rest; following everything never does."""
