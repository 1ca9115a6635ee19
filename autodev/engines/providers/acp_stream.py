"""Reads the agent's side of the Agent Client Protocol."""

from autodev.engines.provider import Conversation, Failed, Finished, Progress
from autodev.engines.providers.acp_errors import diagnose_error, without_retries
from autodev.engines.providers.diagnosis import Advice, Diagnosis, Lost, unusable
from autodev.engines.providers.loose_json import Json
from autodev.engines.providers.resets import Moment
from autodev.engines.providers.stream import Stream
from autodev.engines.providers.usage import Reading, Usage
from autodev.text import plain

_SUMMARY_CHARS = 20_000
_MODEL_OUTPUT = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "usage_update", "plan")
_LOGIN_PROMPT = "Please visit the following URL to authorize"


class AcpStream(Stream):
    def __init__(
        self, progress: Progress, resumed: Conversation | None, program: str, advice: Advice
    ) -> None:
        super().__init__(progress, resumed)
        self.program = program
        self.advice = advice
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
            self.cut_short = unusable(f"{self.program} is not logged in.", self.advice.login)
            self.reading = Reading(Usage())
        super().feed(line)

    def loaded(self, session: str, details: Json) -> None:
        """The updates until now were a replay of earlier turns."""
        self._in_session, self._error, self.reading = True, Json(), None
        options = details["configOptions"].members
        chosen = (it["currentValue"].text for it in options if it["category"].text == "model")
        self.model = next(chosen, details["models"]["currentModelId"].text)
        self._begin(session)
        self._alive()

    def tool_call(self, update: Json) -> Json:
        """All that is known of a call, of which an update may give only the id."""
        return self._calls.get(update["toolCallId"].text, Json()) | update

    def diagnosis(self, code: int, stderr: str, moment: Moment) -> Diagnosis:
        if self.cut_short:
            return self.cut_short
        match self._stop_reason:
            case "end_turn":
                return Finished(plain(self._summary).strip())
            case "max_tokens":
                return Lost(f"{self.program} ran out of room in its conversation.")
            case "refusal":
                return Lost(f"{self.program} refused to go on.")
            case "" if self._error:
                return diagnose_error(self._error, moment, self.advice)
            case "":
                death = self._died(code, without_retries(stderr), moment)
                in_loading = self._resumed and not self._in_session and isinstance(death, Failed)
                return (
                    Lost(f"{self.program} died resuming its conversation.") if in_loading else death
                )
        return Failed(f"{self.program} stopped early: {self._stop_reason[:40]}")

    def _count(self, event: Json) -> None:
        result, cost = event["result"], event["params"]["update"]["cost"]
        if cost["currency"].text == "USD" and cost["amount"].amount is not None:
            self.session_usd = cost["amount"].amount
        if result["usage"]["inputTokens"].amount is not None:
            self.reading = Reading(_usage(result["usage"]))
            if models := result["_meta"]["quota"]["model_usage"].members:
                busiest = max(models, key=lambda it: it["token_count"]["input_tokens"].count)
                self.model = busiest["model"].text
        elif event["error"] and not self._answered:
            self.reading = Reading(Usage())

    def _follow(self, event: Json) -> None:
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
        self._alive()

    def _on_tool_call(self, call: Json, *, new: bool) -> None:
        id = call["toolCallId"].text
        if new:
            self._summary = ""  # what led up to a call is no summary of the turn
        if call["status"].text in ("completed", "failed"):
            self._calls.pop(id, None)
            self._close(id)
        elif new or id in self._calls:
            self._calls[id] = call
            self._open(id, call["title"].text[:1000], "")


def _usage(tokens: Json) -> Usage:
    """Agents differ on whether cached tokens are part of the input, which the total settles."""
    written = tokens["outputTokens"].count + tokens["thoughtTokens"].count
    return Usage(
        input_tokens=max(tokens["inputTokens"].count, tokens["totalTokens"].count - written),
        cached_tokens=tokens["cachedReadTokens"].count,
        output_tokens=written,
    )
