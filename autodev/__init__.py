"""Give a team of coding agents a goal, and get back a checked, audited branch.

These names are the public API. They load on first use, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autodev.api import AutoDev, Run
    from autodev.desk.waits import Wait
    from autodev.engines.provider import (
        Conversation,
        Failed,
        Finished,
        Limited,
        Outcome,
        Provider,
        Turn,
        Unusable,
    )
    from autodev.errors import AutoDevError, BadInput
    from autodev.events import Event
    from autodev.host.commands import Checkpoint, Reply
    from autodev.machine.ports import Notification
    from autodev.night.auto import Auto
    from autodev.night.morning import Morning
    from autodev.runs.status import Status
    from autodev.towers.memory import Entry

__all__ = [
    "Auto",
    "AutoDev",
    "AutoDevError",
    "BadInput",
    "Checkpoint",
    "Conversation",
    "Entry",
    "Event",
    "Failed",
    "Finished",
    "Limited",
    "Morning",
    "Notification",
    "Outcome",
    "Provider",
    "Reply",
    "Run",
    "Status",
    "Turn",
    "Unusable",
    "Wait",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in ("errors", "events", "engines.provider", "api"):
                if found := getattr(import_module(f"autodev.{module}"), name, None):
                    return found
        raise AttributeError(f"module 'autodev' has no attribute {name!r}")
