"""Reading a scenario's file, and taking what it leaves out from a real project."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autodev.config.files import read_object
from autodev.config.load import load_config
from autodev.config.participant import engine_fields
from autodev.config.settings import AGENT_CLIS
from autodev.config.team import Teammate
from autodev.config.team_files import blaming, load_team
from autodev.errors import BadInput
from autodev.host.run_config import LONE_PARTICIPANT
from autodev.sim.parsing import parse_scenario
from autodev.sim.scenario import Scenario


def read_scenario(
    source: Mapping[str, Any] | str | os.PathLike[str], project: Path | None
) -> Scenario:
    with blaming("the scenario" if isinstance(source, Mapping) else Path(source)):
        written = source if isinstance(source, Mapping) else _read_file(Path(source))
        return parse_scenario(_with_project_defaults(written, project) if project else written)


def _read_file(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise BadInput(f"There is no scenario file {path}.")
    if not path.stat().st_size:
        raise BadInput(f"The scenario {path} is empty; it needs at least a pair of braces.")
    return read_object(path)


def _with_project_defaults(written: Mapping[str, Any], project: Path) -> dict[str, Any]:
    config = load_config(project, None, {})
    if config.unreadable:
        raise BadInput(config.unreadable[0])
    settings = {name: it.value for name, it in config.in_force.items() if it.source == "project"}
    own = written.get("config") or {}
    first, *others = [config.settings.provider] if config.settings.provider else AGENT_CLIS
    lone = {
        "name": LONE_PARTICIPANT,
        "provider": first,
        "model": config.settings.model,
        "failover": [{"provider": provider} for provider in others],
    }
    return {
        **written,
        "team": written.get("team") or [*map(_as_written, load_team(project))] or [lone],
        "config": {**settings, **own} if isinstance(own, Mapping) else own,
    }


def _as_written(mate: Teammate) -> dict[str, Any]:
    first, *others = map(engine_fields, mate.chain)
    return {"name": mate.name, **first, "failover": others}
