"""The folder in which Codex keeps the user's configuration and its conversations."""

import tomllib
from collections.abc import Mapping
from pathlib import Path


def codex_home(env: Mapping[str, str]) -> Path:
    user = env.get("HOME") or env.get("USERPROFILE") or Path.home()
    return Path(env.get("CODEX_HOME") or Path(user, ".codex"))


def configured_servers(env: Mapping[str, str]) -> list[str]:
    """The names of the user's own MCP servers."""
    try:
        config = tomllib.loads((codex_home(env) / "config.toml").read_text("utf-8-sig"))
    except FileNotFoundError:
        return []
    return list(config.get("mcp_servers", ()))
