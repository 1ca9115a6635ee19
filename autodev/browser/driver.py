"""The process that holds Playwright and one Chromium. It ends with its stdin, or with Chromium."""

import json
import os
import signal
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import anyio
import anyio.to_thread
from attrs import evolve
from playwright.async_api import Browser, BrowserContext, Error, async_playwright

from autodev.browser.calls import CALL_S, Launch, Order, Seen
from autodev.browser.profile import Profile
from autodev.browser.tab import Tab
from autodev.codec import decode, encode
from autodev.errors import AutoDevError

_QUIET = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-first-run"),
)
_GLANCE_S = 0.5


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # stdin has closed by then, and it is tidying up
    code = 0
    try:
        anyio.run(_drive, decode(json.loads(sys.stdin.buffer.readline()), Launch))
    except (Error, AutoDevError, OSError) as error:
        print(error, file=sys.stderr, flush=True)
        code = 1
    os._exit(code)  # a thread may still be reading stdin


async def _drive(launch: Launch) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=launch.program,
            headless=launch.headless,
            args=_QUIET,
            # Chromium refuses to run as root with its sandbox, which everyone else should have.
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            handle_sigint=False,
            timeout=CALL_S * 1000,
        )
        try:
            context = await browser.new_context(
                accept_downloads=False, no_viewport=bool(launch.login_url)
            )
            context.set_default_timeout(10_000)
            context.set_default_navigation_timeout(30_000)
            profile = Profile(context, launch.logins)
            await profile.take_up_logins()
            if launch.login_url:
                await _attend_login(context, profile, launch.login_url)
            else:
                await _Server(launch, browser, context, profile).serve()
        finally:
            await browser.close()


async def _next_line() -> bytes:
    return await anyio.to_thread.run_sync(sys.stdin.buffer.readline, abandon_on_cancel=True)


async def _attend_login(context: BrowserContext, profile: Profile, url: str) -> None:
    # With no listener, Playwright would dismiss the page's dialogs before the user saw them.
    context.on("dialog", lambda _: None)
    page = await context.new_page()
    try:
        await page.goto(url, wait_until="commit")
    except Error as error:
        # The call log is left out: an address may hold a one-time code.
        cause = error.message.removeprefix("Page.goto: ").partition(" at ")[0].partition("\n")[0]
        raise AutoDevError(f"The page did not open: {cause}") from None
    async with anyio.create_task_group() as window:
        window.start_soon(_cancel_on_hang_up, window.cancel_scope)
        while context.pages:
            await profile.look(context.pages)
            await anyio.sleep(_GLANCE_S)
        await profile.look_everywhere()
        window.cancel_scope.cancel()
    if not context.pages:
        profile.save(by_user=True)


async def _cancel_on_hang_up(scope: anyio.CancelScope) -> None:
    await _next_line()
    scope.cancel()


class _Server:
    def __init__(
        self, launch: Launch, browser: Browser, context: BrowserContext, profile: Profile
    ) -> None:
        self._saves = launch.saves
        self._browser = browser
        self._profile = profile
        self._tabs = defaultdict[str, Tab](lambda: Tab(context, Path(launch.screenshots)))

    async def serve(self) -> None:
        async with anyio.create_task_group() as calls:
            self._browser.on("disconnected", lambda _: calls.cancel_scope.cancel())
            while line := await _next_line():
                calls.start_soon(self._answer, decode(json.loads(line), Order))
            calls.cancel_scope.cancel()
        if not self._browser.is_connected():
            raise AutoDevError("Chromium died.")

    async def _answer(self, order: Order) -> None:
        tab = self._tabs[order.participant]
        async with tab.lock:
            try:
                with anyio.fail_after(CALL_S):
                    await self._profile.take_up_logins()
                    seen = await tab.use(order.call)
            except TimeoutError:
                await tab.close()
                seen = Seen(error="The page stopped responding, so your tab was closed.")
            except (Error, AutoDevError, OSError) as error:
                # If Chromium has died, this is cancelled here, and the host asks the next one.
                await anyio.sleep(0.2)
                seen = Seen(error=str(error))
            if self._saves:
                await self._profile.look(tab.pages)
                with suppress(AutoDevError, OSError):  # the next call tries again
                    self._profile.save()
        print(json.dumps(encode(evolve(seen, id=order.id))), flush=True)
