"""Ends a turn that goes silent or runs too long. Sleep and waits for the user do not count."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

STALLED_S = 600
SILENT_S = 1200


class Watchdog:
    def __init__(
        self, limit_s: float, on_stall: Callable[[], None], on_timeout: Callable[[str], None]
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._too_long = f"The turn took more than {limit_s / 60:g} minutes (turnTimeoutMin)."
        self._left_s = limit_s
        self._on_stall = on_stall
        self._on_timeout = on_timeout
        self._tool_open = False
        self._stops = 1  # the number of active pauses; it starts paused
        self._silence: asyncio.TimerHandle | None = None

    def __enter__(self) -> Self:
        self._run()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._stop()
        try:
            yield
        finally:
            self._run()

    def alive(self, *, tool_open: bool) -> None:
        self._tool_open = tool_open
        self._restart_silence_timer()

    def _run(self) -> None:
        self._stops -= 1
        if not self._stops:
            self._overall = self._loop.call_later(self._left_s, self._on_timeout, self._too_long)
            self._restart_silence_timer()

    def _stop(self) -> None:
        self._stops += 1
        if self._stops == 1:
            self._overall.cancel()
            self._left_s = self._overall.when() - self._loop.time()
            self._restart_silence_timer()

    def _restart_silence_timer(self) -> None:
        if self._silence:
            self._silence.cancel()
        if not self._stops and not self._tool_open:
            self._silence = self._loop.call_later(STALLED_S, self._stall)

    def _stall(self) -> None:
        silent = f"The agent was silent for {SILENT_S // 60} minutes."
        self._silence = self._loop.call_later(SILENT_S - STALLED_S, self._on_timeout, silent)
        self._on_stall()
