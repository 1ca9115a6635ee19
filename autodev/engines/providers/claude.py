"""Claude Code."""

import json
from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from autodev.engines.provider import Outcome, Turn
from autodev.engines.providers.access import ACCESS, Access
from autodev.engines.providers.agent_cli import AgentCli, CliDescriptor
from autodev.engines.providers.claude_stream import ClaudeStream
from autodev.engines.providers.driver import bill, drive, escape_command, options, tools_url
from autodev.engines.providers.stream import TOOL_SERVER
from autodev.engines.providers.usage import Rates

_READING_TOOLS = "Read,Grep,Glob"
_WORKING_TOOLS = (
    f"{_READING_TOOLS},Bash,PowerShell,Edit,Write,NotebookEdit,WebFetch,WebSearch,Agent,Skill"
)
# The project's settings are left out, because the team could have put hooks in them.
_USER_SETTINGS = "--setting-sources=user"
_OUR_TOOLS = f"mcp__{TOOL_SERVER}"
_GRANTS: Mapping[Access, tuple[str, ...]] = {
    "work": (f"--allowedTools={_WORKING_TOOLS},{_OUR_TOOLS}",),
    "read": (
        f"--allowedTools={_READING_TOOLS},{_OUR_TOOLS}",
        f"--tools={_READING_TOOLS}",
        _USER_SETTINGS,
    ),
    "nothing": (f"--allowedTools={_OUR_TOOLS}", "--tools=", _USER_SETTINGS),
}
# These wait for a user who is not there, outlive the turn, or leave its worktree.
_BARRED_TOOLS = (
    "AskUserQuestion,ScheduleWakeup,CronCreate,Monitor,RemoteTrigger,EnterWorktree,ExitWorktree"
)
_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_A_DAY_MS = 86_400_000


class Claude(AgentCli):
    cli = CliDescriptor(
        program="claude",
        install="npm install -g @anthropic-ai/claude-code",
        login=("auth", "login"),
        login_check=("auth", "status"),
        resume=("--resume",),
        key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        session_variables=(
            *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID"),
            *("CLAUDE_CODE_SSE_PORT", "CLAUDE_ENV_FILE", "CLAUDE_PROJECT_DIR"),
        ),
        state_folder=".claude",
        state_variable="CLAUDE_CONFIG_DIR",
    )

    def metered(self, env: Mapping[str, str]) -> bool:
        switches = {env.get(name, "").lower() for name in _CLOUDS}
        return bool(switches & {"1", "true", "yes", "on"}) or super().metered(env)

    async def _run_turn(self, turn: Turn, executable: str) -> Outcome:
        stream = ClaudeStream(turn.progress, turn.conversation, overage=turn.engine.overage)

        async def report_cost() -> None:
            rates = Rates.of(turn.engine.price) if turn.engine.price else None
            bill(turn, stream, rates, metered=self.metered(turn.env))

        argv = [executable, *_arguments(turn, _write_mcp_config(turn))]
        adapted = evolve(turn, env=_environment(turn), prompt=escape_command(turn.prompt))
        return await drive(self._launcher, adapted, argv, stream, report_cost)


def _arguments(turn: Turn, mcp_config: Path) -> list[str]:
    return [
        *("-p", "--output-format", "stream-json", "--verbose"),
        # The mode that skips every permission is refused to root.
        *("--permission-mode", "dontAsk"),
        *_GRANTS[ACCESS[turn.role]],
        *("--disallowedTools", _BARRED_TOOLS),
        *("--mcp-config", str(mcp_config), "--strict-mcp-config"),
        *options(
            model=turn.engine.model,
            effort=turn.engine.effort,
            autocompact=turn.settings.autocompact,
            max_budget_usd=turn.settings.max_spend_usd,
            resume=turn.conversation and turn.conversation.id,
        ),
        *(turn.settings.claude_args or "").split(),
    ]


def _write_mcp_config(turn: Turn) -> Path:
    server = {
        "type": "http",
        "url": tools_url(turn),
        "headers": {"Authorization": "Bearer ${AUTODEV_TOKEN}"},  # the CLI expands it
        "timeout": _A_DAY_MS,
        "alwaysLoad": True,
    }
    path = turn.folder.absolute() / "mcp.json"
    path.write_text(json.dumps({"mcpServers": {TOOL_SERVER: server}}))
    return path


def _environment(turn: Turn) -> dict[str, str]:
    # Ten retries take three minutes that another engine could use, and a background task keeps
    # the CLI going after its result.
    ours = {"CLAUDE_CODE_MAX_RETRIES": "3", **turn.env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
    ours.pop("CLAUDECODE", None)  # set if AutoDev was started from inside Claude Code
    if ACCESS[turn.role] == "nothing":  # an `@path` in the prompt would attach that file
        ours["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
    return ours


PROVIDER = Claude
