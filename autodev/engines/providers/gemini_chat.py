"""Gemini CLI's own record of a conversation: the only count of a turn that was cut short."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from autodev.engines.providers.loose_json import Json
from autodev.engines.providers.usage import Usage


def recorded_usage(state: Path, session: str, since: datetime) -> dict[str, Usage]:
    """The tokens by model. It reads files, so call it in a thread."""
    # A message is written again each time that it changes.
    answers = {
        message["id"].text: message
        for message in _messages(state, session)
        if message["tokens"] and _written_since(message, since)
    }
    used: dict[str, Usage] = {}
    for answer in answers.values():
        model, tokens = answer["model"].text, answer["tokens"]
        used[model] = used.get(model, Usage()) + Usage(
            input_tokens=tokens["input"].count,
            cached_tokens=tokens["cached"].count,
            output_tokens=tokens["output"].count + tokens["thoughts"].count,
        )
    return used


def _messages(state: Path, session: str) -> Iterator[Json]:
    for path in state.glob(f"tmp/*/chats/session-*-{session[:8]}.jsonl"):
        with contextlib.suppress(OSError), path.open("rb") as lines:
            yield from map(Json.parse, lines)


def _written_since(message: Json, since: datetime) -> bool:
    try:
        return datetime.fromisoformat(message["timestamp"].text) >= since
    except (ValueError, TypeError):
        return False
