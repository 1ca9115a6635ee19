"""What a command is, and who carries one out."""

from collections.abc import AsyncIterator, Callable
from typing import Generic, Protocol, TypeVar, dataclass_transform

from attrs import field, frozen

from autodev.codec import Tags
from autodev.events import Event

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Command(Generic[R_co]):
    """Its result is an `R`."""


COMMANDS = Tags()
"""By route."""


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def command(route: str) -> Callable[[type[R]], type[R]]:
    """Make a frozen class, and serve it at `/api/ROUTE`."""
    return lambda kind: COMMANDS.add(route, frozen(kind))


class HostApi(Protocol):
    """A host, in this process or another."""

    async def execute(self, command: Command[R]) -> R: ...

    def events(self, run: str | None, after: int, *, follow: bool) -> AsyncIterator[Event]:
        """Following a run ends when it comes to rest; following everything never does."""
