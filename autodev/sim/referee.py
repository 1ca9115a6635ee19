"""Shows a night to every checker, and keeps the first complaint."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from actors import testing
from autodev.sim.checkers import CHECKERS, Violation
from autodev.sim.observer import Observer


class Referee(Observer):
    """A complaint is kept, not raised: inside an actor it would pass for a fault of the night."""

    def __init__(self) -> None:
        self._checkers = [checker() for checker in CHECKERS]
        self._complaint: str | None = None
        for hook in filter(lambda name: not name.startswith("_"), vars(Observer)):
            setattr(self, hook, self._to_all(hook))

    def complain(self, what: str) -> None:
        self._complaint = self._complaint or f"at {testing.now():%d %b %H:%M:%S}, {what}"

    def verdict(self) -> None:
        if self._complaint:
            raise Violation(self._complaint)

    @contextmanager
    def minding_crashes(self) -> Iterator[None]:
        """Supervision would hide a crash, which is a bug all the same."""
        handler, logger = _OnRecord(self.complain), logging.getLogger("actors")
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)

    def _to_all(self, hook: str) -> Callable[..., None]:
        def call(*args: Any, **options: Any) -> None:
            for checker in self._checkers:
                try:
                    getattr(checker, hook)(*args, **options)
                except Violation as violation:
                    self.complain(f"{violation} ({type(checker).__name__})")

        return call


class _OnRecord(logging.Handler):
    def __init__(self, report: Callable[[str], None]) -> None:
        super().__init__(logging.ERROR)
        self._report = report

    def emit(self, record: logging.LogRecord) -> None:
        self._report(self.format(record))
