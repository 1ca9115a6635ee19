"""The settings and the team."""

from typing import Any

from attrs import field, frozen

from autodev.config.team import Teammate
from autodev.host.commands.base import Command


@frozen(kw_only=True)
class KeyView:
    name: str
    value: Any
    source: str
    scope: str
    expected: str
    choices: tuple[str, ...]
    secret: bool


@frozen
class ConfigView:
    keys: tuple[KeyView, ...]
    problems: tuple[str, ...]


class GetConfig(Command[ConfigView], route="configlook"):
    project: str | None = None


class ConfigSet(Command[ConfigView], route="configset"):
    name: str
    text: str = field(repr=False)
    project: str | None = None


class ConfigUnset(Command[ConfigView], route="configunset"):
    name: str
    project: str | None = None


class GetTeam(Command[tuple[Teammate, ...]], route="teamlook"):
    project: str


class TeamAdd(Command[tuple[Teammate, ...]], route="teamadd"):
    project: str
    name: str
    provider: str
    role: str = ""


class TeamPin(Command[tuple[Teammate, ...]], route="teampin"):
    project: str
    name: str
    model: str | None = None
    effort: str | None = None


class TeamRemove(Command[tuple[Teammate, ...]], route="teamremove"):
    project: str
    name: str
