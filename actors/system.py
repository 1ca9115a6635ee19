"""The root of a tree of actors."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import anyio

from actors.actor import DEFAULT_CAPACITY, DEFAULT_RESTARTS, Actor
from actors.cell import Children, World, log
from actors.mailbox import DeadLetter
from actors.ref import Ref
from actors.supervision import Restarts
from actors.timers import Alarms, Clock, Deadlines, system_clock

M = TypeVar("M")


def _log_dead_letter(letter: DeadLetter) -> None:
    log.info("%s for %s was lost: %s", type(letter.message).__name__, letter.to, letter.why)


class System:
    """Owns every task of its actors: when the `async with` block ends, none is left.

    If a top-level actor crashed too often, the end of the block raises its last error.
    """

    def __init__(
        self,
        *,
        clock: Clock = system_clock,
        on_dead_letter: Callable[[DeadLetter], None] = _log_dead_letter,
    ) -> None:
        self._world = World(clock, Alarms(clock), Deadlines(), on_dead_letter)
        self._children = Children(self._world, self._child_failed)
        self._failure: Exception | None = None

    def spawn(
        self,
        factory: Callable[[], Actor[M]],
        name: str,
        *,
        restarts: Restarts = DEFAULT_RESTARTS,
        capacity: int = DEFAULT_CAPACITY,
    ) -> Ref[M]:
        return self._children.spawn(factory, name, restarts, capacity)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            await self._children.stop()
        self._world.deadlines.close()
        if self._failure and kind is None:
            raise self._failure

    def _child_failed(self, child: Ref[Any], error: Exception) -> None:
        self._failure = self._failure or error
