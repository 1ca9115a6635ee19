"""The providers that come with AutoDev.

Each is the module of its name, which exports its class as `PROVIDER`; config/settings.py lists
them. Start at `agent_cli.py` for what describes a CLI, then `claude.py` for one whole provider.
"""

from importlib import import_module
from types import ModuleType

from autodev.config.settings import AGENT_CLIS, PROVIDERS
from autodev.engines.provider import Provider
from autodev.engines.providers.agent_cli import CliDescriptor
from autodev.processes.launcher import Launcher


def built_in(launcher: Launcher) -> dict[str, Provider]:
    in_order = sorted(PROVIDERS, key=lambda name: (name == "acp", name))  # as errors list them
    return {name: _module(name).PROVIDER(launcher) for name in in_order}


def descriptors() -> dict[str, CliDescriptor]:
    """Of the agent CLIs, in the order of the default chain."""
    return {name: _module(name).PROVIDER.cli for name in AGENT_CLIS}


def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
