"""Codex's own record of a conversation. It has the model, and the tokens of a turn cut short."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from autodev.engines.provider import Conversation


class RolloutReader:
    """Make it before the turn, so that it can tell this turn's records from earlier ones."""

    def __init__(self, state: Path, resumed: Conversation | None) -> None:
        self._sessions = state / "sessions"
        self._already_read: dict[Path, int] = {}
        if resumed:
            with suppress(OSError):
                self._already_read = {file: file.stat().st_size for file in self._files(resumed)}

    def replay(self, conversation: Conversation, on_record: Callable[[bytes], None]) -> None:
        with suppress(OSError):  # without the file, only stdout is used
            for file in self._files(conversation):
                with file.open("rb") as records:
                    records.seek(self._already_read.get(file, 0))
                    for record in records:
                        on_record(record)

    def _files(self, conversation: Conversation) -> list[Path]:
        return sorted(self._sessions.glob(f"*/*/*/rollout-*-{conversation.id}.jsonl"))
