"""In the driver: keeps a browser and its file of logins in step."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import anyio
from attrs import evolve
from playwright.async_api import BrowserContext, Error, Page

from autodev.browser import logins
from autodev.browser.logins import Items, SavedLogins

_CAPTURE_TIMEOUT_S = 2
_LOCAL_STORAGE = "[location.origin, Object.entries(localStorage)]"


class LoginSync:
    def __init__(self, context: BrowserContext, file: str | None) -> None:
        self._context = context
        self._file = Path(file) if file else None
        self._synced = SavedLogins()
        self._current: Items = {}
        self._lock = anyio.Lock()
        self._loaded = False

    async def load(self) -> None:
        """Load the file at the start, and again whenever the user has logged in since."""
        async with self._lock:
            saved = logins.read(self._file) if self._file else SavedLogins()
            if self._loaded and saved.stamp == self._synced.stamp:
                return
            if saved.items or self._loaded:
                await self._context.set_storage_state(logins.state_of(saved.items))
            self._current = logins.with_cookies(saved.items, await self._context.cookies())
            self._synced, self._loaded = evolve(saved, items=self._current), True

    async def capture(self, pages: Iterable[Page]) -> None:
        """Record the cookies and these pages' storage, without disturbing any tab."""
        async with self._lock:
            with suppress(Error):
                self._current = logins.with_cookies(self._current, await self._context.cookies())
            for page in pages:
                with suppress(Error), anyio.move_on_after(_CAPTURE_TIMEOUT_S):
                    origin, entries = await page.evaluate(_LOCAL_STORAGE)
                    self._current = logins.with_local_storage(self._current, origin, entries)

    async def capture_all(self) -> None:
        """Every site's storage. If the user has quit the browser, the last capture is kept."""
        with suppress(Error):
            self._current = logins.items_of(await self._context.storage_state(indexed_db=True))

    def save(self, *, by_user: bool = False) -> None:
        if self._file and (by_user or self._current != self._synced.items):
            logins.write_changes(self._file, self._synced, self._current, by_user=by_user)
            self._synced = evolve(self._synced, items=self._current)
