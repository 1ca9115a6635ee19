"""Ends a turn that goes silent or runs too long. It counts only time awake."""

import asyncio
from collections.abc import Callable
from typing import Self

STALLED_S = 600
SILENT_S = 1200


class Watchdog:
    def __init__(
        self, limit_s: float, on_stall: Callable[[], None], on_timeout: Callable[[str], None]
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._limit_s = limit_s
        self._on_stall = on_stall
        self._on_timeout = on_timeout

    def __enter__(self) -> Self:
        too_long = f"The turn took more than {self._limit_s / 60:g} minutes (turnTimeoutMin)."
        self._overall = self._loop.call_later(self._limit_s, self._on_timeout, too_long)
        self._silence = self._loop.call_later(STALLED_S, self._stall)
        return self

    def __exit__(self, *_: object) -> None:
        self._overall.cancel()
        self._silence.cancel()

    def alive(self, *, tool_open: bool) -> None:
        self._silence.cancel()
        if not tool_open:
            self._silence = self._loop.call_later(STALLED_S, self._stall)

    def _stall(self) -> None:
        silent = f"The agent was silent for {SILENT_S // 60} minutes."
        self._silence = self._loop.call_later(SILENT_S - STALLED_S, self._on_timeout, silent)
        self._on_stall()
