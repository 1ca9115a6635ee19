"""Reads `codex exec --json`, and the records of its rollout file that fill the gaps in it."""

import re

from attrs import evolve

from autodev.engines.provider import Conversation, Failed, Finished, Limited, Progress
from autodev.engines.providers.diagnosis import Advice, Diagnosis, diagnose, limit_in
from autodev.engines.providers.loose_json import Json
from autodev.engines.providers.resets import Moment
from autodev.engines.providers.stream import TOOL_SERVER, TOOLS_DENIED, TOOLS_UNREACHABLE, Stream
from autodev.engines.providers.usage import Reading, Usage
from autodev.text import plain

_OUR_SERVER_DOWN = re.compile(
    rf'MCP server unavailable server_name="{TOOL_SERVER}"'
    rf"|required MCP servers failed to initialize: {TOOL_SERVER}\b"
)


class CodexStream(Stream):
    program = "codex"
    advice = Advice(
        login="Run `codex login`, or check its API key.",
        arguments="Check the engine's model and effort, and the setting codexArgs.",
    )

    def __init__(self, progress: Progress, resumed: Conversation | None) -> None:
        super().__init__(progress, resumed)
        self.model = ""
        self._completed = False
        self._answered = False
        self._summary = ""
        self._error = ""
        self._denied = False
        self._at_usage_limit = False
        self._full_until: float | None = None

    def diagnosis(self, code: int, stderr: str, moment: Moment) -> Diagnosis:
        if self._error and not self._completed:
            return self._failure(moment)
        if _OUR_SERVER_DOWN.search(stderr):
            return TOOLS_UNREACHABLE
        if not self._completed:
            return self._died(code, stderr, moment)
        return TOOLS_DENIED if self._denied else Finished(plain(self._summary).strip())

    def feed_rollout(self, line: bytes) -> None:
        """Take a record that this turn added to the rollout file."""
        record = Json.parse(line)
        payload = record["payload"]
        match payload["type"].text or record["type"].text:
            case "turn_context":
                self.model = payload["model"].text
            case "token_usage_record":
                self._raise_totals(payload["thread_token_usage"], payload["turn_token_usage"])
            case "token_count":
                self._raise_totals(payload["info"]["total_token_usage"])
                windows = payload["rate_limits"].members
                full = [w["resets_at"].count for w in windows if w["used_percent"].count >= 100]
                self._full_until = max(full, default=None)
            case "task_complete":
                kind = payload["error"]["codex_error_info"].text
                self._at_usage_limit = kind == "usage_limit_exceeded"

    def _count(self, event: Json) -> None:
        match event["type"].text:
            case "turn.completed":
                self._raise_totals(event["usage"])
            case "turn.failed" if not (self._answered or self.reading):
                self.reading = Reading(Usage())

    def _raise_totals(self, totals: Json, own: Json | None = None) -> None:
        """Keep the highest: the sources lag each other, and an overflow zeroes one of them."""
        if totals["input_tokens"].amount is None:
            return
        known = self.reading or Reading(Usage())
        highest = max(known.totals, _usage(totals), key=lambda usage: usage.tokens)
        self.reading = Reading(highest, _usage(own) if own else known.own)

    def _follow(self, event: Json) -> None:
        match event["type"].text:
            case "thread.started":
                self._begin(event["thread_id"].text)
                self._alive()
            case "item.started" | "item.updated":
                self._on_item(event["item"], done=False)
            case "item.completed":
                self._on_item(event["item"], done=True)
            case "error" if not event["message"].text.startswith("Reconnecting"):
                self._error = event["message"].text
            case "turn.failed":
                self._error = event["error"]["message"].text or self._error or "The turn failed."
                self.ended = True
            case "turn.completed":
                self._completed = self.ended = True

    def _on_item(self, item: Json, *, done: bool) -> None:
        kind = item["type"].text
        if kind == "error":  # only a warning, or a retry
            return
        self._answered, self._error = True, ""
        if kind == "agent_message":
            self._summary = item["text"].text
        if item["server"].text == TOOL_SERVER:
            self._denied |= "requires approval" in item["error"]["message"].text
        if done:
            self._close(item["id"].text)
        elif call := _tool_call(item):
            self._open(item["id"].text, *call)
        self._alive()

    def _failure(self, moment: Moment) -> Diagnosis:
        said = diagnose(self._error, moment, self.advice)
        # Codex files having no credit under the same code, so known words come first.
        if isinstance(said, Failed) and self._at_usage_limit:
            said = limit_in(self._error, moment)
        if isinstance(said, Limited) and (exact := moment.reset_at(self._full_until)):
            return evolve(said, resets_at=exact)
        return said


def _tool_call(item: Json) -> tuple[str, str] | None:
    """The tool and its subject. A plan stays open all turn, and is no tool call."""
    match item["type"].text:
        case "command_execution":
            return "shell", item["command"].text
        case "file_change":
            return "edit", " ".join(change["path"].text for change in item["changes"].members)
        case "web_search":
            return "search", item["query"].text
        case "mcp_tool_call" | "collab_tool_call":
            return item["tool"].text, ""
    return None


def _usage(tokens: Json) -> Usage:
    return Usage(
        input_tokens=tokens["input_tokens"].count,
        cached_tokens=tokens["cached_input_tokens"].count,
        output_tokens=tokens["output_tokens"].count,
    )
