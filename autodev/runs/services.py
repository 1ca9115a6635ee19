"""What a run's actors are given to work with. A simulation replaces the ports among them."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from attrs import Factory, frozen

from actors import Ref
from autodev.desk.desk import DeskMessage
from autodev.engines.account import MayStartTurn
from autodev.engines.provider import Provider, Role
from autodev.processes.launcher import Launcher
from autodev.redaction import Redactor
from autodev.runs.repository import Repositories, Repository
from autodev.runs.state import RunState
from autodev.runs.tool_calls import ToolCall
from autodev.store.journal import Journal


class TurnAccess(Protocol):
    """One turn's way to its tools."""

    def env(self, base: Mapping[str, str]) -> dict[str, str]: ...

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Any: ...


class ToolGatewayPort(Protocol):
    def open(
        self,
        name: str,
        role: Role,
        handle: Callable[[ToolCall], Awaitable[Any]],
        blanks: Redactor,
        *,
        browser: bool = False,
    ) -> AbstractContextManager[TurnAccess]: ...


@frozen(kw_only=True)
class Services:
    journal: Journal
    providers: Mapping[str, Provider]
    repositories: Repositories
    launcher: Launcher
    gateway: ToolGatewayPort
    engine: Callable[[str], Awaitable[Ref[MayStartTurn]]]
    """Finds an account's actor by its address."""
    desk: Callable[[], Awaitable[Ref[DeskMessage]]]
    host_env: Mapping[str, str]
    profiles: Path
    """The folder of the browser's saved logins."""
    run_envs: dict[str, Mapping[str, str]] = Factory(dict)
    """Environments may hold keys, so they are kept here and never in the store."""
    blanks: defaultdict[str, Redactor] = Factory(lambda: defaultdict(Redactor))
    """Each run's secrets."""
    doing: dict[tuple[str, str], Callable[[], str]] = Factory(dict)
    """Tells what a turn is doing now, by its run and participant."""

    def env(self, run: RunState) -> Mapping[str, str]:
        return self.run_envs.get(run.id) or {**self.host_env, "PATH": run.terms.path}

    def metered(self, env: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(name for name, provider in self.providers.items() if provider.metered(env))

    def repository(self, run: RunState) -> Repository:
        return self.repositories.open(Path(run.project), Path(run.folder))
