"""Auto mode, the main tower and the memory."""

from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from autodev.host.commands.base import Command, command
from autodev.night.auto import Auto
from autodev.night.chat import ChatExchange
from autodev.night.morning import Morning
from autodev.towers.budget import TowerConfig
from autodev.towers.memory import Entry


@frozen(kw_only=True)
class TowerOverrides:
    """What the towers take from the user. With no `tower`, the home's tower.json is read."""

    env: Mapping[str, str] | None = field(default=None, repr=False)
    tower: Mapping[str, Any] | None = None


@command("autolook")
class GetAutoMode(Command[Auto]):
    pass


@command("autodraft")
class AutoDraft(Command[Auto]):
    given: TowerOverrides = TowerOverrides()


@command("autoconfirm")
class AutoConfirm(Command[Auto]):
    given: TowerOverrides = TowerOverrides()


@command("autoon")
class AutoOn(Command[Auto]):
    given: TowerOverrides = TowerOverrides()


@command("autooff")
class AutoOff(Command[Morning]):
    pass


@command("autoreport")
class AutoReport(Command[Morning]):
    pass


@frozen(kw_only=True)
class TowerStatus:
    open: bool
    working_on: str | None
    """The engine of its turn."""
    held_up: str | None
    """Why a notice is waiting."""
    terms: TowerConfig
    spend_usd: float
    """All towers', in the latest night."""
    chat: tuple[ChatExchange, ...]


@command("towerlook")
class GetTower(Command[TowerStatus]):
    pass


@command("toweropen")
class TowerOpen(Command[TowerStatus]):
    given: TowerOverrides = TowerOverrides()


@command("towerclose")
class TowerClose(Command[TowerStatus]):
    pass


@frozen(kw_only=True)
class Reply:
    text: str
    refusals: tuple[str, ...] = ()
    """Why the host did not switch auto mode, in its own words."""
    auto: Auto
    to_confirm: tuple[Entry, ...] = ()
    """What the main tower has just written down."""
    morning: Morning | None = None
    """If the message ended a night."""


@command("towersay")
class TowerSay(Command[Reply]):
    text: str
    project: str | None = None
    given: TowerOverrides = TowerOverrides()


@command("recall")
class ListMemory(Command[list[Entry]]):
    """The entries that hold for one project, the machine's among them; or all."""

    project: str | None = None


@command("remember")
class Remember(Command[Entry]):
    text: str
    project: str | None = None


@command("confirmentry")
class ConfirmEntry(Command[Entry]):
    id: str


@command("forget")
class Forget(Command[Entry]):
    id: str
