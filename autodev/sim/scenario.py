"""A night as it is written down: what the engines will do, and what the user will."""

import itertools
from collections.abc import Iterator, Mapping
from datetime import time
from typing import Any

from attrs import frozen

from autodev.config import settings
from autodev.config.team import EngineSpec
from autodev.machine.ports import MachineSettings

PROVIDERS = settings.PROVIDERS
GIT = "git"
"""In an outage, it stands for AutoDev's own side."""
NOTIFY = "notify"
"""And this for the receiver of notifications."""


@frozen(kw_only=True)
class Act:
    """What an engine does with a turn."""

    do: str
    minutes: float = 0
    usd: float = 0
    times: int = 1
    reset_min: float | None = None
    model_only: bool = False
    tasks: int = 1


@frozen(kw_only=True)
class Outage:
    engine: str
    do: str
    from_min: float
    to_min: float
    reset_min: float
    """The minute that a limit's message names as its reset, truly or not."""


@frozen(kw_only=True)
class Action:
    at_min: float
    do: str
    text: str = ""
    minutes: float = 0
    config: Mapping[str, Any] | None = None
    at_commit: int | None = None
    commit_lost: bool = False
    wait: str | None = None
    checkpoint: int = 1


@frozen(kw_only=True)
class Scenario:
    hours: float
    starts_at: time
    config: Mapping[str, Any]
    team: tuple[Mapping[str, Any], ...]
    chains: tuple[EngineSpec, ...]
    engines: Mapping[str, tuple[Act, ...]]
    auditor: tuple[Act, ...]
    main_tower: tuple[Act, ...]
    tower: tuple[Act, ...]
    tower_cap_usd: float | None
    outages: tuple[Outage, ...]
    check_min: float
    machine: MachineSettings
    phone: bool
    idle_known: bool
    user: tuple[Action, ...]


def play(acts: tuple[Act, ...]) -> Iterator[Act]:
    """A step for each turn. The last repeats for ever."""
    for act in acts:
        yield from itertools.repeat(act, act.times)
    yield from itertools.repeat(acts[-1])


def names_of(engine: EngineSpec) -> tuple[str, str]:
    """The keys under which a scenario may speak of an engine, the more exact first."""
    return engine.label, engine.provider
