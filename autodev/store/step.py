"""What one message changes. Rules write into a step, and touch nothing else."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from attrs import Factory, define, evolve

from autodev.events import EventData

S = TypeVar("S")


def changed(value: S, changes: dict[str, Any]) -> S:
    """Like `attrs.evolve`, but several times as fast for a class that has `slots=False`."""
    fields = getattr(value, "__dict__", None)
    if fields is None:
        return evolve(value, **changes)  # type: ignore[misc]
    copy = object.__new__(type(value))
    copy.__dict__.update(fields, **changes)
    assert len(copy.__dict__) == len(fields), f"{list(changes)} are not all fields"
    return copy


@define
class Step(Generic[S]):
    state: S
    now: datetime
    run: str | None = None
    events: list[tuple[EventData, str | None]] = Factory(list)
    outbox: list[tuple[str, object]] = Factory(list)
    created: dict[str, object] = Factory(dict)
    """The first states of other actors, by address."""
    withdrawn_from: list[str] = Factory(list)
    """Addresses whose unhandled messages are withdrawn."""
    sets_aside: bool = False
    """The message that began it was not handled, and is to be kept."""

    def update(self, **changes: Any) -> None:
        self.state = changed(self.state, changes)

    def emit(self, event: EventData, run: str | None = None) -> None:
        """Record an event under `run`, or else under the actor's own run, if it has one."""
        self.events.append((event, run or self.run))

    def send(self, address: str, message: object) -> None:
        self.outbox.append((address, message))
