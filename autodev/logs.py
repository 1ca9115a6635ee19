"""Diagnostics go to the standard `autodev` logger. Setting that up is the program's business."""

import logging
from logging import DEBUG, ERROR, INFO, WARNING

__all__ = ["DEBUG", "ERROR", "INFO", "WARNING", "log"]

_logger = logging.getLogger("autodev")


def log(level: int, event: str, **fields: object) -> None:
    if not _logger.isEnabledFor(level):
        return
    # Not at the top: it is a tenth of the server's start, and a good night logs nothing.
    from structlog import processors, stdlib, wrap_logger

    rendering = (processors.format_exc_info, processors.KeyValueRenderer(key_order=["event"]))
    wrap_logger(_logger, rendering, stdlib.BoundLogger).log(level, event, **fields)
