"""Diagnostics go to the standard `autodev` logger. Setting that up is the program's business."""

import logging

import structlog

log = structlog.wrap_logger(
    logging.getLogger("autodev"),
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.processors.format_exc_info,
        structlog.processors.KeyValueRenderer(key_order=["event"]),
    ],
)
