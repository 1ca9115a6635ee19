"""In the driver: one participant's tab, and what each tool does in it."""

import re
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import anyio
from playwright.async_api import BrowserContext, Dialog, Error, Locator, Page

from autodev.browser.calls import BrowserCall
from autodev.browser.messages import Response
from autodev.errors import AutoDevError

KEPT_MESSAGES = 100
KEPT_SCREENSHOTS = 100
MAX_PAGES = 5
_MAX_CHARS = 1_000_000
"""Far more than an agent gets: the host cuts after redacting, so that no secret is cut in two."""
_SETTLE_S = 0.3
_RESPONSE_S = 3
_REF = re.compile(r"(f\d+)?e\d+")


class Tab:
    def __init__(self, context: BrowserContext, screenshots: Path) -> None:
        self.lock = anyio.Lock()
        self.pages: list[Page] = []
        """The tab's own page, then its pop-ups. The tools act on the last."""
        self._context = context
        self._screenshots = screenshots
        self._console: deque[str] = deque(maxlen=KEPT_MESSAGES)

    async def use(self, call: BrowserCall) -> Response:
        status = None
        match call.action:
            case "navigate":
                await self.close(keep=1 if await self._responds() else 0)
                if not self.pages:
                    self._track(await self._context.new_page())
                response = await self._page.goto(call.url, wait_until="domcontentloaded")
                status = response.status if response else None
            case "click":
                await (await self._find(call.target)).click()
            case "type":
                await _type(await self._find(call.target), call)
            case "screenshot":
                return await self._screenshot(call.target)
            case "console":
                text = "\n".join(self._console)
                self._console.clear()
                return Response(url=self._page.url, text=text)
        if call.action != "snapshot":
            await self._settle()
        page = self._page
        text = (await page.aria_snapshot(mode="ai"))[:_MAX_CHARS]
        return Response(url=page.url, title=await page.title(), text=text, status=status)

    async def close(self, *, keep: int = 0) -> None:
        closing, self.pages = self.pages[keep:], self.pages[:keep]
        for page in closing:
            with suppress(Error):
                await page.close()

    async def _responds(self) -> bool:
        """A page whose script never yields cannot be navigated away from, only closed."""
        with anyio.move_on_after(_RESPONSE_S), suppress(Error):
            return bool(self.pages and await self.pages[0].evaluate("true"))
        return False

    @property
    def _page(self) -> Page:
        if not self.pages:
            raise AutoDevError(
                "Your tab has no page: it is new, or it was lost when the browser closed. "
                "Open one with browser_navigate."
            )
        return self.pages[-1]

    def _track(self, page: Page) -> None:
        self.pages.append(page)
        page.on("close", self._forget)
        page.on("crash", self._discard)
        page.on("popup", self._on_popup)
        page.on("dialog", self._accept)
        page.on("console", lambda message: self._log(message.type, message.text))
        page.on("pageerror", lambda error: self._log("uncaught", error.stack or error.message))

    def _forget(self, page: Page) -> None:
        self.pages = [other for other in self.pages if other is not page]

    async def _discard(self, page: Page) -> None:
        self._forget(page)
        with suppress(Error):
            await page.close()

    async def _on_popup(self, popup: Page) -> None:
        self._track(popup)
        if len(self.pages) > MAX_PAGES:
            await self._discard(self.pages[1])

    async def _accept(self, dialog: Dialog) -> None:
        self._log(f"{dialog.type}, accepted", dialog.message)
        with suppress(Error):
            await dialog.accept()

    def _log(self, kind: str, text: str) -> None:
        self._console.append(f"[{kind}] {text[: _MAX_CHARS // KEPT_MESSAGES]}")

    async def _find(self, target: str) -> Locator:
        if not _REF.fullmatch(target):
            return self._page.locator(target)
        found = self._page.locator(f"aria-ref={target}")
        if not await found.count():
            raise AutoDevError(f"The page has no {target} now; take a new browser_snapshot.")
        return found

    async def _settle(self) -> None:
        """Let scripts answer the action. A page that is slow to load is shown as it is."""
        await anyio.sleep(_SETTLE_S)
        with suppress(Error):
            await self._page.wait_for_load_state(timeout=5_000)

    async def _screenshot(self, target: str) -> Response:
        if target:
            await (await self._find(target)).scroll_into_view_if_needed()
        page, path = self._page, self._screenshots / f"{time.time_ns()}.png"
        await page.bring_to_front()
        image = await page.screenshot()
        self._screenshots.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(image)
        for old in sorted(self._screenshots.glob("*.png"))[:-KEPT_SCREENSHOTS]:
            old.unlink(missing_ok=True)
        return Response(url=page.url, title=await page.title(), path=str(path))


async def _type(field: Locator, call: BrowserCall) -> None:
    if await field.evaluate("element => element.tagName") == "SELECT":
        await field.select_option(call.text)
    else:
        await field.fill(call.text)
    if call.submit:
        await field.press("Enter")
