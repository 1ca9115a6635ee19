"""Reads the agent's side of the Agent Client Protocol."""

from autodev.engines.provider import Conversation, Failed, Finished, Progress
from autodev.engines.providers.acp_errors import diagnose_error, without_retries
from autodev.engines.providers.diagnosis import ConversationLost, Diagnosis, Remedies, unusable
from autodev.engines.providers.loose_json import Json
from autodev.engines.providers.resets import ResetParser
from autodev.engines.providers.stream import OutputParser
from autodev.engines.providers.usage import Usage, UsageReport
from autodev.text import plain

_SUMMARY_CHARS = 20_000
_MODEL_OUTPUT = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "usage_update", "plan")
_LOGIN_PROMPT = "Please visit the following URL to authorize"


class AcpStream(OutputParser):
    def __init__(
        self, progress: Progress, resumed: Conversation | None, program: str, remedies: Remedies
    ) -> None:
        super().__init__(progress, resumed)
        self.program = program
        self.remedies = remedies
        self.model = ""
        self.session_usd: float | None = None
        """The session's running total, if the agent gives one."""
        self._in_session = False
        self._answered = False
        self._calls: dict[str, Json] = {}
        self._summary = ""
        self._stop_reason = ""
        self._error = Json()

    def feed(self, line: str) -> None:
        # Logged out of Google, Gemini CLI leaves the protocol and waits for a code to be typed.
        if not self._in_session and _LOGIN_PROMPT in line and not Json.parse(line):
            self.abort_reason = unusable(f"{self.program} is not logged in.", self.remedies.login)
            self.usage = UsageReport(Usage())
        super().feed(line)

    def loaded(self, session: str, details: Json) -> None:
        """The session is open. Any updates before this were a replay of earlier turns."""
        self._in_session, self._error, self.usage = True, Json(), None
        options = details["configOptions"].members
        chosen = (it["currentValue"].text for it in options if it["category"].text == "model")
        self.model = next(chosen, details["models"]["currentModelId"].text)
        self._set_conversation(session)
        self._report_alive()

    def tool_call(self, update: Json) -> Json:
        """The update merged with what is known of its call, since it may give only the id."""
        return self._calls.get(update["toolCallId"].text, Json()) | update

    def diagnosis(self, code: int, stderr: str, resets: ResetParser) -> Diagnosis:
        if self.abort_reason:
            return self.abort_reason
        match self._stop_reason:
            case "end_turn":
                return Finished(plain(self._summary).strip())
            case "max_tokens":
                return ConversationLost(f"{self.program} ran out of room in its conversation.")
            case "refusal":
                return ConversationLost(f"{self.program} refused to go on.")
            case "" if self._error:
                return diagnose_error(self._error, resets, self.remedies)
            case "":
                crash = self._diagnose_crash(code, without_retries(stderr), resets)
                if self._resumed and not self._in_session and isinstance(crash, Failed):
                    return ConversationLost(f"{self.program} died resuming its conversation.")
                return crash
        return Failed(f"{self.program} stopped early: {self._stop_reason[:40]}")

    def _track_cost(self, event: Json) -> None:
        result, cost = event["result"], event["params"]["update"]["cost"]
        if cost["currency"].text == "USD" and cost["amount"].amount is not None:
            self.session_usd = cost["amount"].amount
        if result["usage"]["inputTokens"].amount is not None:
            self.usage = UsageReport(_usage(result["usage"]))
            if models := result["_meta"]["quota"]["model_usage"].members:
                busiest = max(models, key=lambda it: it["token_count"]["input_tokens"].count)
                self.model = busiest["model"].text
        elif event["error"] and not self._answered:
            self.usage = UsageReport(Usage())

    def _track_progress(self, event: Json) -> None:
        result = event["result"]
        if event["method"].text == "session/update":
            if self._in_session:
                self._on_update(event["params"]["update"])
        elif event["error"] and "id" in event:
            self._error = event["error"]
        elif reason := result["stopReason"].text:
            self._stop_reason, self.ended = reason, True
        elif session := result["sessionId"].text:
            self.loaded(session, result)

    def _on_update(self, update: Json) -> None:
        kind = update["sessionUpdate"].text
        self._answered |= kind in _MODEL_OUTPUT
        if kind == "agent_message_chunk":
            earlier = "" if update["_meta"]["reset"] else self._summary
            self._summary = (earlier + update["content"]["text"].text)[:_SUMMARY_CHARS]
        elif kind in ("tool_call", "tool_call_update"):
            self._on_tool_call(self.tool_call(update), new=kind == "tool_call")
        self._report_alive()

    def _on_tool_call(self, call: Json, *, new: bool) -> None:
        id = call["toolCallId"].text
        if new:
            self._summary = ""  # only the text after the last tool call is the summary
        if call["status"].text in ("completed", "failed"):
            self._calls.pop(id, None)
            self._tool_ended(id)
        elif new or id in self._calls:
            self._calls[id] = call
            self._tool_started(id, call["title"].text[:1000], "")


def _usage(tokens: Json) -> Usage:
    """Only some agents count cached tokens as input, so the input is derived from the total."""
    written = tokens["outputTokens"].count + tokens["thoughtTokens"].count
    return Usage(
        input_tokens=max(tokens["inputTokens"].count, tokens["totalTokens"].count - written),
        cached_tokens=tokens["cachedReadTokens"].count,
        output_tokens=written,
    )
