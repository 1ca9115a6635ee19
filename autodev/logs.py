"""Diagnostics go to the standard `autodev` logger. Setting that up is the program's business."""

import logging
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from logging import DEBUG, ERROR, INFO, WARNING
from traceback import format_exception

from actors import Died
from autodev.errors import AutoDevError

__all__ = ["DEBUG", "ERROR", "INFO", "WARNING", "bind", "log", "log_failure"]

_logger = logging.getLogger("autodev")
_bound: ContextVar[Mapping[str, object]] = ContextVar("autodev_log_context")


def bind(**fields: object) -> None:
    """Add these to all that this task logs from now on, and the tasks that it starts."""
    _bound.set({**_bound.get({}), **{name: it for name, it in fields.items() if it is not None}})


def log(level: int, event: str, *, traceback: str = "", **fields: object) -> None:
    if not _logger.isEnabledFor(level):
        return
    # Imported late: it is a tenth of the server's start, and a good night logs nothing.
    from structlog import processors

    fields_only = processors.KeyValueRenderer(key_order=["event"])
    line = fields_only(None, "", {"event": event, **_bound.get({}), **fields})
    _logger.log(level, f"{line}\n{traceback}".rstrip())


def log_failure(event: str, error: BaseException, redact: Callable[[str], str] = str) -> None:
    """A crash is an error. A refusal is not, and nor is asking an actor that has just stopped."""
    traceback = redact("".join(format_exception(error)))
    log(INFO if isinstance(error, AutoDevError | Died) else ERROR, event, traceback=traceback)
