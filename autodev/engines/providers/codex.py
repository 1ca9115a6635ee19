"""Codex."""

import os
import re
import tomllib
from pathlib import Path

import anyio.to_thread
from attrs import evolve

from autodev.config.team import EngineSpec
from autodev.engines.provider import Outcome, Turn, Unusable
from autodev.engines.providers.access import ACCESS
from autodev.engines.providers.agent_cli import AgentCli, CliDescriptor
from autodev.engines.providers.codex_rollout import RolloutReader
from autodev.engines.providers.codex_stream import CodexStream
from autodev.engines.providers.driver import bill, drive, options, tools_url
from autodev.engines.providers.stream import TOOL_SERVER

_SANDBOX_CHOICE = re.compile(
    r"(?<!\S)(?:(?:-s|--sandbox)[\s=]*\S+|--yolo|--dangerously-bypass-approvals-and-sandbox)"
)
_A_DAY_S = 86_400
_TOOL_FEATURES = (
    *("shell_tool", "view_image", "image_generation", "browser_use", "computer_use"),
    *("apps", "plugins", "tool_suggest", "multi_agent_v2", "memories", "goals", "sleep_tool"),
)
# No setting removes `apply_patch`, and in the read-only sandbox it still tells whether a file
# holds a line. With no environment to run in, it reaches no file.
_NO_ENVIRONMENT = {"CODEX_EXEC_SERVER_URL": "none"}


class Codex(AgentCli):
    cli = CliDescriptor(
        program="codex",
        install="npm install -g @openai/codex",
        login=("login",),
        login_check=("login", "status"),
        resume=("resume", "--no-daemon"),  # its daemon would keep the conversation locked
        key_variables=("CODEX_API_KEY",),  # it does not use OPENAI_API_KEY
        session_variables=("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID"),
        state_folder=".codex",
        state_variable="CODEX_HOME",
    )

    async def priced(self, engine: EngineSpec) -> bool:
        return not engine.model or await self._prices.rates_for(engine, engine.model) is not None

    async def _run_turn(self, turn: Turn, executable: str) -> Outcome:
        state = self.cli.state_path(turn.env)
        switches: list[str] = []
        if ACCESS[turn.role] == "nothing":
            try:
                switches = await anyio.to_thread.run_sync(_other_tools_off, state / "config.toml")
            except (OSError, ValueError, TypeError) as error:
                turn.progress.spent(0)
                return Unusable(f"Cannot read {state / 'config.toml'}: {error}")
            turn = evolve(turn, env={**turn.env, **_NO_ENVIRONMENT})
        stream = CodexStream(turn.progress, turn.conversation)
        rollout = await anyio.to_thread.run_sync(RolloutReader, state, turn.conversation)

        async def report_cost() -> None:
            if stream.conversation:
                await anyio.to_thread.run_sync(
                    rollout.replay, stream.conversation, stream.feed_rollout
                )
            used = stream.usage and stream.usage.totals
            model = stream.model or turn.engine.model
            rates = await self._prices.rates_for(turn.engine, model) if used else None
            bill(turn, stream, rates, metered=self.metered(turn.env))

        argv = [executable, *_arguments(turn, switches)]
        return await drive(self._launcher, turn, argv, stream, report_cost)


def _arguments(turn: Turn, switches: list[str]) -> list[str]:
    return [
        *("exec", "--json", "--skip-git-repo-check"),
        *("--disable", "unbounded_connection_retries"),
        *options(model=turn.engine.model),
        *(word for setting in (*switches, *_config(turn)) for word in ("-c", setting)),
        *_sandbox_and_extras(turn),
        *(("resume", turn.conversation.id) if turn.conversation else ()),
        "-",
    ]


def _config(turn: Turn) -> list[str]:
    """No double quotes, which a `.cmd` shim may mangle. Codex reads invalid TOML as a string."""
    tools = f"mcp_servers.{TOOL_SERVER}"
    return [
        "approval_policy=never",
        "allow_login_shell=false",  # a login shell would replace the turn's PATH
        "tools.experimental_request_user_input.enabled=false",
        "sandbox_workspace_write.network_access=true",
        f"{tools}.url={tools_url(turn)}",
        f"{tools}.bearer_token_env_var=AUTODEV_TOKEN",
        f"{tools}.default_tools_approval_mode=approve",
        f"{tools}.required=true",
        f"{tools}.tool_timeout_sec={_A_DAY_S}",
        # Called from code mode, a tool that waits for the user is abandoned after 30 seconds.
        f"{tools}.omit_tools_from=['deferred','code_mode']",
        *([f"model_reasoning_effort={turn.engine.effort}"] if turn.engine.effort else []),
    ]


def _other_tools_off(config_file: Path) -> list[str]:
    """Codex has no list of allowed tools or servers, so each is switched off by name."""
    try:
        config = tomllib.loads(config_file.read_text("utf-8-sig"))
    except FileNotFoundError:
        config = {}
    others = (name for name in config.get("mcp_servers", ()) if name != TOOL_SERVER)
    servers = ",".join(f"'{name}'={{enabled=false}}" for name in others)
    return [
        f"mcp_servers={{{servers}}}",  # merged with the user's; a dotted key could not hold a dot
        "web_search=disabled",
        "agents.enabled=false",
        *(f"features.{feature}=false" for feature in _TOOL_FEATURES),
    ]


def _sandbox_and_extras(turn: Turn) -> list[str]:
    """Codex refuses two choices of sandbox. The user's wins, but only for a participant."""
    extras = turn.settings.codex_args or ""
    if ACCESS[turn.role] != "work":
        return [*_SANDBOX_CHOICE.sub("", extras).split(), "-s", "read-only"]
    sandbox = () if _SANDBOX_CHOICE.search(extras) else ("-s", "workspace-write")
    writable = (word for folder in _git_folders(turn) for word in ("--add-dir", str(folder)))
    return [*extras.split(), *sandbox, *writable]


def _git_folders(turn: Turn) -> list[Path]:
    """A linked worktree's own folder stays read-only, even inside a writable one, unless named."""
    pointer = turn.cwd / ".git"
    if not pointer.is_file():
        return [turn.git_dir]
    own = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
    return [turn.git_dir, (turn.cwd / own).resolve()]


PROVIDER = Codex
