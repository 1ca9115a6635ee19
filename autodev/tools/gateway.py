"""Gives each turn a token that works only for that turn's tools, and only until it ends."""

import os
import secrets
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from autodev.config.validator import structure
from autodev.config.values import InvalidValue
from autodev.engines.provider import Role
from autodev.errors import AutoDevError, BadInput
from autodev.redaction import Redactor, map_texts
from autodev.tool_schema import TOOLS, Tool
from autodev.tools import asking, browsing  # noqa: F401 (importing a tool's class registers it)
from autodev.towers import calls  # noqa: F401

Handler = Callable[[Any], Awaitable[Any]]
"""Takes the calls of the tools of one role."""


class Toolbox:
    """One turn's tools."""

    def __init__(
        self,
        tools: Iterable[Tool],
        handle: Handler,
        redactor: Redactor,
        variables: Mapping[str, str],
        bin: Path,
    ):
        self.tools = {tool.name: tool for tool in tools}
        self.handle: Handler | None = handle
        self._redactor = redactor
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
        try:
            call = structure(arguments, self.tools[tool].arguments, for_agent=True)
        except InvalidValue as problems:
            raise BadInput(f"Bad arguments for {tool}: {problems}.") from None
        # What goes to the browser is never stored, and may be a password that a page needs.
        if not isinstance(call, browsing.BrowserTool):
            call = map_texts(self._redactor.text, call)
        return await self.handle(call.as_call() if hasattr(call, "as_call") else call)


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
        self, name: str, role: Role, handle: Handler, redactor: Redactor, *, browser: bool = False
    ) -> Iterator[Toolbox]:
        tools = [
            tool
            for tool in TOOLS[role]
            if browser or not issubclass(tool.arguments, browsing.BrowserTool)
        ]
        token = secrets.token_urlsafe()
        variables = {
            "AUTODEV_URL": self._url,
            "AUTODEV_TOKEN": token,
            "AUTODEV_PARTICIPANT": name,
            "AUTODEV_ROLE": role,
        }
        self._open[token] = Toolbox(tools, handle, redactor, variables, self._bin)
        try:
            yield self._open[token]
        finally:
            self._open.pop(token).handle = None
