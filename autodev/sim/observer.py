"""What can be seen of a simulated night from outside the actors."""

from autodev.engines.provider import Outcome, Turn
from autodev.events import Event
from autodev.night.morning import Morning
from autodev.runs.state import RunState
from autodev.sim.repository import MemoryRepository
from autodev.sim.scenario import Action


class InvariantBroken(Exception):
    """Raised by a checker, through `require`."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise InvariantBroken(otherwise)


class Observer:
    def turn_began(self, turn: Turn, session: str) -> None:
        """An agent has started."""

    def turn_over(self, turn: Turn, outcome: Outcome | None, session_usd: float) -> None:
        """It has exited. Its host may be dead, and never hear of it."""

    def work_made(self, turn: Turn, piece: str) -> None:
        """It has changed its worktree."""

    def event(self, event: Event, run: RunState, repository: MemoryRepository) -> None:
        """An event is durable."""

    def tower_began(self, turn: Turn) -> None:
        """A tower's agent has started."""

    def tower_over(self, turn: Turn, outcome: Outcome | None) -> None:
        """It has exited."""

    def tower_event(self, event: Event) -> None:
        """The start or the end of its turn is durable."""

    def morning(self, listed: Morning) -> None:
        """The user has ended the night, and been given the list."""

    def user_acts(self, action: Action) -> None:
        """A command is on its way."""

    def user_answered(self, action: Action, run: RunState, *, accepted: bool) -> None:
        """The command has returned."""

    def notified(self, id: int) -> None:
        """A notification has reached its receiver."""

    def kept_awake(self, held: bool) -> None:
        """A hold on the machine's sleep has been taken, or let go."""

    def machine_suspended(self) -> None:
        """The host has put the machine to sleep."""

    def host_died(self) -> None:
        """Whatever it had not stored is gone."""

    def calm(self, run: RunState, repository: MemoryRepository) -> None:
        """Every actor has done all that it has to do at this moment."""
