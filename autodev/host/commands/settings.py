"""The settings and the team."""

from typing import Any

from attrs import field, frozen

from autodev.config.team import Teammate
from autodev.host.commands.base import Command, command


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


@command("configlook")
class GetConfig(Command[ConfigView]):
    project: str | None = None


@command("configset")
class ConfigSet(Command[ConfigView]):
    name: str
    text: str = field(repr=False)
    project: str | None = None


@command("configunset")
class ConfigUnset(Command[ConfigView]):
    name: str
    project: str | None = None


@command("teamlook")
class GetTeam(Command[tuple[Teammate, ...]]):
    project: str


@command("teamadd")
class TeamAdd(Command[tuple[Teammate, ...]]):
    project: str
    name: str
    provider: str
    role: str = ""


@command("teampin")
class TeamPin(Command[tuple[Teammate, ...]]):
    project: str
    name: str
    model: str | None = None
    effort: str | None = None


@command("teamremove")
class TeamRemove(Command[tuple[Teammate, ...]]):
    project: str
    name: str
