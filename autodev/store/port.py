"""What a store has to do."""

from collections.abc import Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from attrs import frozen

from autodev.errors import AutoDevError
from autodev.events import Event

M_co = TypeVar("M_co", covariant=True)


class StoreError(AutoDevError):
    """The store could not be read or written. What it held is unchanged."""


@frozen
class DurableMessage(Generic[M_co]):
    """A message that stays in the store until the step that handles it is committed."""

    id: int
    to: str
    message: M_co


@frozen
class Commit:
    states: Mapping[str, object]
    events: Sequence[Event]
    sent: Sequence[DurableMessage[object]]
    settled: Sequence[int]


class Store(Protocol):
    async def write(self, commit: Commit) -> None:
        """All or nothing, durably, in the order begun. If it is written, the call returns."""

    async def state(self, address: str) -> object | None: ...

    async def letters(self) -> list[DurableMessage[object]]:
        """Every unsettled letter, oldest first."""

    async def last_seq(self) -> int: ...

    async def events(self, after: int, run: str | None, limit: int) -> list[Event]:
        """The run's events with the machine's; with no run, everybody's."""
