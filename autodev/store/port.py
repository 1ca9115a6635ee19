"""What a store has to do."""

from collections.abc import Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from attrs import frozen

from autodev.events import Event

M_co = TypeVar("M_co", covariant=True)


SET_ASIDE = "set-aside"
"""The address of messages that could not be handled. No actor has it, so they stay."""


@frozen
class DurableMessage(Generic[M_co]):
    """A message that stays in the store until the step that handles it is committed."""

    id: int
    to: str
    message: M_co


@frozen
class Unreadable:
    """Stands in for a stored message that cannot be decoded."""

    tag: str
    cause: str


@frozen
class Commit:
    states: Mapping[str, object]
    events: Sequence[Event]
    sent: Sequence[DurableMessage[object]]
    settled: Sequence[int]
    """The ids of messages to delete."""
    set_aside: Sequence[int]
    """The ids of messages to keep as they are, at the address `SET_ASIDE`."""


class Store(Protocol):
    async def write(self, commit: Commit) -> None:
        """All or nothing, durably, in the order begun. It never raises after committing."""

    async def state(self, address: str) -> object | None: ...

    async def messages(self) -> list[DurableMessage[object]]:
        """Every one that is still stored, oldest first."""

    async def last_seq(self) -> int: ...

    async def events(self, after: int, run: str | None, limit: int) -> list[Event]:
        """The run's events with the machine's; with no run, everybody's."""

    async def events_named(self, names: Sequence[str], run: str | None) -> list[Event]:
        """One run's own, or with no run everybody's."""
