"""What one message changes. Rules write into a step, and touch nothing else."""

from datetime import datetime
from typing import Any, Generic, TypeVar

import attrs
from attrs import Factory, define

from autodev.codec import iso

S = TypeVar("S")


@define
class Step(Generic[S]):
    state: S
    now: datetime
    run: str | None = None
    events: list[tuple[str, dict[str, Any]]] = Factory(list)
    outbox: list[tuple[str, object]] = Factory(list)
    founded: dict[str, object] = Factory(dict)
    """The first states of other actors, by address."""
    recalled: list[str] = Factory(list)
    """Addresses whose unhandled letters are withdrawn."""

    def update(self, **changes: Any) -> None:
        self.state = attrs.evolve(self.state, **changes)  # type: ignore[misc]

    def emit(self, event: str, /, **fields: Any) -> None:
        ready = {k: iso(v) if isinstance(v, datetime) else v for k, v in fields.items()}
        self.events.append((event, ready))

    def send(self, address: str, message: object) -> None:
        self.outbox.append((address, message))
