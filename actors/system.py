"""The root of a tree of actors."""

import asyncio
from collections.abc import Callable
from typing import Any, Self, TypeVar

import anyio

from actors.actor import DEFAULT_CAPACITY, DEFAULT_RESTARTS, Actor
from actors.mailbox import DeadLetter
from actors.ref import Ref
from actors.runtime import Children, SystemServices, log
from actors.supervision import Restarts
from actors.timers import Alarms, Clock, Timeouts, system_clock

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
        self._on_dead_letter = on_dead_letter
        self._services = SystemServices(Alarms(clock), Timeouts(), self._report)
        self._children = Children(self._services, self._child_failed)
        self._failure: Exception | None = None
        self._ended = False

    def spawn(
        self,
        factory: Callable[[], Actor[M]],
        name: str,
        *,
        restarts: Restarts = DEFAULT_RESTARTS,
        capacity: int = DEFAULT_CAPACITY,
    ) -> Ref[M]:
        if self._ended:
            raise RuntimeError(f"cannot spawn {name}: the system has ended")
        return self._children.spawn(factory, name, restarts, capacity)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        cancellation = None
        with anyio.CancelScope(shield=True):
            while self._children.running:
                try:
                    await self._children.stop()
                except asyncio.CancelledError as error:  # `Task.cancel` passes through shields
                    cancellation = error
        self._ended = True
        self._services.deadlines.close()
        if cancellation:
            raise cancellation
        if self._failure and kind is None:
            raise self._failure

    def _report(self, letter: DeadLetter) -> None:
        # This runs inside `tell` and in the middle of clean-up, and neither may fail.
        try:
            self._on_dead_letter(letter)
        except Exception:
            log.exception("on_dead_letter failed")

    def _child_failed(self, child: Ref[Any], error: Exception) -> None:
        self._failure = self._failure or error
