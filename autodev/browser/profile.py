"""In the driver: keeps a browser and its file of logins in step."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import anyio
from attrs import evolve
from playwright.async_api import BrowserContext, Error, Page

from autodev.browser import logins
from autodev.browser.logins import Items, Saved

_LOOK_S = 2
_LOCAL_STORAGE = "[location.origin, Object.entries(localStorage)]"


class Profile:
    def __init__(self, context: BrowserContext, file: str | None) -> None:
        self._context = context
        self._file = Path(file) if file else None
        self._synced = Saved()
        self._seen: Items = {}
        self._lock = anyio.Lock()
        self._loaded = False

    async def take_up_logins(self) -> None:
        """At the start, and whenever the user has logged in since."""
        async with self._lock:
            saved = logins.read(self._file) if self._file else Saved()
            if self._loaded and saved.stamp == self._synced.stamp:
                return
            if saved.items or self._loaded:
                await self._context.set_storage_state(logins.state_of(saved.items))
            self._seen = logins.with_cookies(saved.items, await self._context.cookies())
            self._synced, self._loaded = evolve(saved, items=self._seen), True

    async def look(self, pages: Iterable[Page]) -> None:
        """Note the cookies and these pages' storage, without disturbing any tab."""
        async with self._lock:
            with suppress(Error):
                self._seen = logins.with_cookies(self._seen, await self._context.cookies())
            for page in pages:
                with suppress(Error), anyio.move_on_after(_LOOK_S):
                    origin, entries = await page.evaluate(_LOCAL_STORAGE)
                    self._seen = logins.with_local_storage(self._seen, origin, entries)

    async def look_everywhere(self) -> None:
        """If the user has quit the browser outright, the last look stands."""
        with suppress(Error):
            self._seen = logins.items_of(await self._context.storage_state(indexed_db=True))

    def save(self, *, by_user: bool = False) -> None:
        if self._file and (by_user or self._seen != self._synced.items):
            logins.write_changes(self._file, self._synced, self._seen, by_user=by_user)
            self._synced = evolve(self._synced, items=self._seen)
