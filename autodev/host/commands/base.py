"""What a command is, and who carries one out."""

from collections.abc import AsyncIterator
from typing import Generic, Protocol, TypeVar

from autodev.events import Event

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Command(Generic[R_co]):
    """Its result is an `R`."""


class Commander(Protocol):
    """A host, in this process or another."""

    async def execute(self, command: Command[R]) -> R: ...

    def events(self, run: str | None, after: int, *, follow: bool) -> AsyncIterator[Event]:
        """Following a run ends when it comes to rest; following everything never does."""
