"""Shows a night to every checker, and keeps the first complaint."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import anyio

from actors import testing
from autodev.sim.checkers import CHECKERS
from autodev.sim.observer import InvariantBroken, Observer


class Referee(Observer):
    """A complaint is kept, not raised: inside an actor it would pass for a fault of the night."""

    def __init__(self) -> None:
        self._checkers = [checker() for checker in CHECKERS]
        self.complaint: str | None = None
        self.in_play = anyio.CancelScope()
        for hook in filter(lambda name: not name.startswith("_"), vars(Observer)):
            setattr(self, hook, self._to_all(hook))

    def complain(self, what: str) -> None:
        self.complaint = self.complaint or f"at {testing.now():%H:%M:%S}, {what}"
        self.in_play.cancel()

    @contextmanager
    def minding_crashes(self) -> Iterator[None]:
        """Supervision would hide a crash, which is a bug all the same."""
        handler = _OnRecord(self.complain)
        with ExitStack() as undo:
            for logger in map(logging.getLogger, ("actors", "autodev")):
                logger.addHandler(handler)
                undo.callback(logger.removeHandler, handler)
            yield

    def _to_all(self, hook: str) -> Callable[..., None]:
        def call(*args: Any, **options: Any) -> None:
            for checker in self._checkers:
                try:
                    getattr(checker, hook)(*args, **options)
                except InvariantBroken as complaint:
                    self.complain(f"{complaint} ({type(checker).__name__})")

        return call


class _OnRecord(logging.Handler):
    def __init__(self, report: Callable[[str], None]) -> None:
        super().__init__(logging.ERROR)
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        self._report(self.format(record))
