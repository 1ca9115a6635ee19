"""Passes each hook on to every checker, and keeps the first violation."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import anyio

from actors import testing
from autodev.sim.checkers import CHECKERS
from autodev.sim.observer import InvariantBroken, Observer


class AllCheckers(Observer):
    """A violation is recorded, not raised: inside an actor, the supervisor would catch it."""

    def __init__(self) -> None:
        self._checkers = [checker() for checker in CHECKERS]
        self.violation: str | None = None
        self.scope = anyio.CancelScope()
        for hook in filter(lambda name: not name.startswith("_"), vars(Observer)):
            setattr(self, hook, self._broadcast(hook))

    def record(self, what: str) -> None:
        self.violation = self.violation or f"at {testing.now():%H:%M:%S}, {what}"
        self.scope.cancel()

    @contextmanager
    def catching_crashes(self) -> Iterator[None]:
        """Count logged errors as violations, since supervision would otherwise hide a crash."""
        handler = _ErrorHandler(self.record)
        with ExitStack() as undo:
            for logger in map(logging.getLogger, ("actors", "autodev")):
                logger.addHandler(handler)
                undo.callback(logger.removeHandler, handler)
            yield

    def _broadcast(self, hook: str) -> Callable[..., None]:
        def call(*args: Any, **options: Any) -> None:
            for checker in self._checkers:
                try:
                    getattr(checker, hook)(*args, **options)
                except InvariantBroken as error:
                    self.record(f"{error} ({type(checker).__name__})")

        return call


class _ErrorHandler(logging.Handler):
    def __init__(self, report: Callable[[str], None]) -> None:
        super().__init__(logging.ERROR)
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        self._report(self.format(record))
