"""An actor's one timer, for a deadline that is in its state."""

from datetime import datetime
from typing import Generic, TypeVar

from actors import Actor, Handle

M = TypeVar("M")


class Alarm(Generic[M]):
    def __init__(self, actor: Actor[M], message: M) -> None:
        self._actor = actor
        self._message = message
        self._timer: Handle | None = None

    def set(self, when: datetime | None) -> None:
        """Replaces the time that was set before. None switches it off."""
        if self._timer:
            self._timer.cancel()
        self._timer = self._actor.tell_at(when, self._message) if when else None
