"""Who works on a project, and on which engines."""

from pathlib import PurePath
from typing import Any

from attrs import frozen

AUDITOR = "auditor"
USER = "user"
AUTODEV = "autodev"
TOWER = "tower"
RESERVED_NAMES = (AUDITOR, USER, AUTODEV, TOWER)


@frozen
class Price:
    """Dollars per million tokens."""

    input: float
    output: float


@frozen
class EngineSpec:
    """A provider with a model and an effort."""

    provider: str
    model: str | None = None
    effort: str | None = None
    command: tuple[str, ...] = ()
    overage: bool = False
    price: Price | None = None

    @property
    def label(self) -> str:
        detail = self.model or (self.command and PurePath(self.command[0]).name)
        return f"{self.provider}:{detail}" if detail else self.provider

    @property
    def key(self) -> str:
        """Tells the engines of a chain apart. Effort does not make another engine."""
        return " ".join([self.label, *self.command])

    @property
    def fields(self) -> dict[str, Any]:
        """How events name the engine."""
        return {"provider": self.provider, "model": self.model, "engine": self.label}


@frozen
class Teammate:
    name: str
    chain: tuple[EngineSpec, ...]
    role: str = ""
