"""What happened. The log, the library's stream and the terminal all show these."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self

from attrs import frozen

from autodev.codec import iso, stored

SWITCHES = ("auto.on", "auto.off")
"""Whoever must know whether it is night subscribes to these."""


@stored("Event")
@frozen
class Event:
    seq: int
    """Grows with every event of a home. Pass it as `after` to resume a stream."""
    at: datetime
    event: str
    run: str | None
    """None for the machine's events, such as an engine's limit."""
    fields: Mapping[str, Any]

    def to_json(self) -> dict[str, Any]:
        head = {"seq": self.seq, "at": iso(self.at), "event": self.event, "run": self.run}
        return {**head, **self.fields}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        fields = dict(data)
        at = datetime.fromisoformat(fields.pop("at"))
        return cls(fields.pop("seq"), at, fields.pop("event"), fields.pop("run"), fields)
