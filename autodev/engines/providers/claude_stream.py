"""Reads `claude -p --output-format stream-json`."""

from attrs import evolve

from autodev.engines.provider import Conversation, Finished, Limited, Progress
from autodev.engines.providers.diagnosis import (
    ConversationLost,
    Diagnosis,
    Remedies,
    brief,
    diagnose,
    parse_limit,
    unusable,
)
from autodev.engines.providers.loose_json import Json
from autodev.engines.providers.resets import ResetParser
from autodev.engines.providers.stream import (
    TOOL_SERVER,
    TOOLS_DENIED,
    TOOLS_UNREACHABLE,
    OutputParser,
)
from autodev.engines.providers.usage import Usage, UsageReport
from autodev.text import one_line, plain

_OUR_TOOLS = f"mcp__{TOOL_SERVER}__"
_MODEL_FAMILIES = ("opus", "sonnet", "haiku", "fable")
_SUBJECT_KEYS = ("command", "file_path", "pattern", "url", "query", "description")
_OVERAGE = 'The plan\'s limit is reached, and paid overage began. Allow it with "overage": true.'


class ClaudeStream(OutputParser):
    program = "claude"
    remedies = Remedies(
        login="Run `claude` and log in with /login, or check its API key.",
        arguments="Check the engine's model and the settings autocompact and claudeArgs.",
    )

    def __init__(
        self, progress: Progress, resumed: Conversation | None, *, overage: bool = False
    ) -> None:
        super().__init__(progress, resumed)
        self._may_use_overage = overage
        self._own = Usage()
        self._rejection = Json()
        self._api_error = Json()
        self._result = Json()

    def diagnosis(self, code: int, stderr: str, resets: ResetParser) -> Diagnosis:
        if isinstance(self.abort_reason, Limited):
            return self._limit(self.abort_reason.cause, resets)
        if self.abort_reason:
            return self.abort_reason
        if self._rejection["resetsAt"] or self._api_error_is("usage_limit_reached"):
            return self._limit(self._error_text() or "Claude is at a usage limit.", resets)
        if self._api_error or self._result["is_error"] or self._subtype().startswith("error"):
            return self._failure(resets)
        if not self.ended:
            return self._diagnose_crash(code, stderr, resets)
        denials = self._result["permission_denials"].members
        if any(denial["tool_name"].text.startswith(_OUR_TOOLS) for denial in denials):
            return TOOLS_DENIED
        return Finished(plain(self._result["result"].text).strip())

    def _track_cost(self, event: Json) -> None:
        if event["apiKeySource"].text not in ("", "none"):
            self.metered = True
        if event["rate_limit_info"]["isUsingOverage"]:
            self.metered = True
        if event["type"].text == "result" and (usd := event["total_cost_usd"].amount) is not None:
            self._own += _usage(event["model_usage_since_last_result"])
            self.usage = UsageReport(evolve(_usage(event["modelUsage"]), usd=usd), self._own)

    def _track_progress(self, event: Json) -> None:
        match event["type"].text:
            case "system":
                self._on_system(event)
            case "assistant":
                self._on_assistant(event)
            case "user":
                for block in event["message"]["content"].members:
                    self._tool_ended(block["tool_use_id"].text)
                self._report_alive()
            case "tool_progress" | "stream_event":
                self._report_alive()
            case "rate_limit_event":
                self._on_rate_limit(event["rate_limit_info"])
            case "result":
                self._result, self.ended = event, True

    def _on_system(self, event: Json) -> None:
        match event["subtype"].text:
            case "api_retry":
                return
            case "init":
                self._set_conversation(event["session_id"].text)
                if any(map(_is_our_server_down, event["mcp_servers"].members)):
                    self.abort_reason = TOOLS_UNREACHABLE
            case "model_fallback":
                self._progress.warn(f"claude: {one_line(event['content'].text)}")
        self._report_alive()

    def _on_assistant(self, event: Json) -> None:
        if not event["parent_tool_use_id"]:  # a subagent's failure is only a tool's result
            self._api_error = event if event["error"] else Json()
        for block in event["message"]["content"].members:
            if block["type"].text == "tool_use":
                tool = block["name"].text.removeprefix(_OUR_TOOLS)
                self._tool_started(block["id"].text, tool, _subject(block["input"]))
                self._rejection = Json()  # the agent is still working, so no limit stopped it
        self._report_alive()

    def _on_rate_limit(self, info: Json) -> None:
        if not info["isUsingOverage"]:
            self._rejection = info if info["status"].text == "rejected" else Json()
        elif not self._may_use_overage:
            self._rejection, self.abort_reason = info, Limited(_OVERAGE)

    def _limit(self, message: str, resets: ResetParser) -> Limited:
        limit = parse_limit(message, resets)
        details = self._api_error["api_error_params"]
        info = self._rejection or details["rate_limit_info"]
        model_only = info["rateLimitType"].text.endswith(_MODEL_FAMILIES)
        return Limited(
            limit.cause,
            resets_at=resets.from_epoch(info["resetsAt"].amount) or limit.resets_at,
            model_only=model_only or details["limit_kind"].text == "model" or limit.model_only,
        )

    def _failure(self, resets: ResetParser) -> Diagnosis:
        message = self._error_text() or f"claude ended with {self._subtype() or 'an error'}"
        if self._result["terminal_reason"].text == "prompt_too_long":
            return ConversationLost(brief(message))
        diagnosis = diagnose(message, resets, self.remedies)
        remedy = {
            "authentication_failed": self.remedies.login,
            "billing_error": self.remedies.billing,
            "model_not_found": self.remedies.model,
        }.get(self._api_error["error"].text)
        # Claude Code also reports a plan's spending limit as a billing error, but that resets.
        if remedy and not isinstance(diagnosis, Limited):
            return unusable(message, remedy)
        return diagnosis

    def _api_error_is(self, kind: str) -> bool:
        return kind in (self._result["api_error"].text, self._api_error["api_error"].text)

    def _subtype(self) -> str:
        return self._result["subtype"].text

    def _error_text(self) -> str:
        errors = [error.text for error in self._result["errors"].members]
        blocks = [block["text"].text for block in self._api_error["message"]["content"].members]
        return "\n".join(errors or blocks) or self._result["result"].text


def _is_our_server_down(server: Json) -> bool:
    status = server["status"].text
    return server["name"].text == TOOL_SERVER and status not in ("connected", "pending")


def _subject(arguments: Json) -> str:
    return next((arguments[key].text for key in _SUBJECT_KEYS if arguments[key]), "")


def _usage(by_model: Json) -> Usage:
    total = Usage()
    for used in by_model.members:
        cached = used["cacheReadInputTokens"].count
        total += Usage(
            used["costUSD"].amount or 0,
            used["inputTokens"].count + used["cacheCreationInputTokens"].count + cached,
            cached,
            used["outputTokens"].count,
        )
    return total
