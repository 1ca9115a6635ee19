"""Hands each turn a token that opens only that turn's tools, and dies with it."""

import os
import secrets
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from autodev.engines.provider import Role
from autodev.errors import AutoDevError, BadInput
from autodev.redaction import Redactor
from autodev.tools.asking import ASKING_TOOLS
from autodev.tools.browsing import BROWSING_TOOLS
from autodev.tools.catalog import BOARD_TOOLS, Tool
from autodev.tools.schema import problems
from autodev.tools.towers import TOWER_TOOLS

Handler = Callable[[Any], Awaitable[Any]]
"""Takes the calls of the tools of one role."""
TOOLS = (*BOARD_TOOLS, *ASKING_TOOLS, *TOWER_TOOLS)


class Toolbox:
    """One turn's tools."""

    def __init__(
        self,
        tools: Iterable[Tool],
        handle: Handler,
        blanks: Redactor,
        variables: Mapping[str, str],
        bin: Path,
    ):
        self.tools = {tool.name: tool for tool in tools}
        self.handle: Handler | None = handle
        self._blanks = blanks
        self._variables = variables
        self._bin = bin

    def env(self, base: Mapping[str, str]) -> dict[str, str]:
        # A proxy that the user has set must not be handed the token.
        direct = ",".join(filter(None, [base.get("no_proxy") or base.get("NO_PROXY"), "127.0.0.1"]))
        path = os.pathsep.join(filter(None, [str(self._bin), base.get("PATH")]))
        return {**base, **self._variables, "PATH": path, "NO_PROXY": direct, "no_proxy": direct}

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Any:
        if not self.handle:
            raise AutoDevError("This turn is over, and its tools with it.")
        if tool not in self.tools:
            raise BadInput(f"There is no tool {tool!r}; this turn has {', '.join(self.tools)}.")
        if found := list(problems(arguments, self.tools[tool].schema)):
            raise BadInput(f"Bad arguments for {tool}: {'; '.join(found)}.")
        given = arguments if self.tools[tool].verbatim else self._blanked(arguments)
        return await self.handle(self.tools[tool].message(given))

    def _blanked(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: self._blanked(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._blanked(item) for item in value]
        return self._blanks.text(value) if isinstance(value, str) else value


class ToolGateway:
    def __init__(self, url: str, bin: Path) -> None:
        """`bin` holds the `autodev` program that turns find on their PATH."""
        self._url = url
        self._bin = bin
        self._open: dict[str, Toolbox] = {}

    def find(self, token: str) -> Toolbox | None:
        return self._open.get(token)

    @contextmanager
    def open(
        self, name: str, role: Role, handle: Handler, blanks: Redactor, *, browser: bool = False
    ) -> Iterator[Toolbox]:
        tools = [tool for tool in (*TOOLS, *BROWSING_TOOLS * browser) if tool.role == role]
        token = secrets.token_urlsafe()
        variables = {
            "AUTODEV_URL": self._url,
            "AUTODEV_TOKEN": token,
            "AUTODEV_PARTICIPANT": name,
            "AUTODEV_ROLE": role,
        }
        self._open[token] = Toolbox(tools, handle, blanks, variables, self._bin)
        try:
            yield self._open[token]
        finally:
            self._open.pop(token).handle = None
