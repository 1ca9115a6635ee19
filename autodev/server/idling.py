"""When a server has had nothing to do for long enough to exit. Any command starts it again."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

import anyio

IDLE_EXIT_S = 30 * 60
_CHECK_EVERY_S = 60


class IdleTimer:
    def __init__(self) -> None:
        self._requests = 0
        self._needed_at = anyio.current_time()

    @contextmanager
    def serving(self) -> Iterator[None]:
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1
            self._needed_at = anyio.current_time()

    async def until_idle(self, is_needed: Callable[[], Awaitable[bool]]) -> None:
        while True:
            await anyio.sleep(_CHECK_EVERY_S)
            if await is_needed() or self._requests:
                self._needed_at = anyio.current_time()
            elif anyio.current_time() - self._needed_at >= IDLE_EXIT_S:
                return
