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

from autodev.browser.calls import CALL_S
from autodev.browser.login_sync import LoginSync
from autodev.browser.messages import DriverOptions, Request, Response
from autodev.browser.tab import Tab
from autodev.codec import decode, encode
from autodev.errors import AutoDevError

_QUIET = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-first-run"),
)
_CAPTURE_EVERY_S = 0.5


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the end of stdin has already begun the shutdown
    code = 0
    try:
        anyio.run(_drive, decode(json.loads(sys.stdin.buffer.readline()), DriverOptions))
    except (Error, AutoDevError, OSError) as error:
        print(error, file=sys.stderr, flush=True)
        code = 1
    os._exit(code)  # a thread may still be reading stdin


async def _drive(options: DriverOptions) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=options.program,
            headless=options.headless,
            args=_QUIET,
            # Chromium refuses to run as root with its sandbox, which everyone else should have.
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            handle_sigint=False,
            timeout=CALL_S * 1000,
        )
        try:
            context = await browser.new_context(
                accept_downloads=False, no_viewport=bool(options.login_url)
            )
            context.set_default_timeout(10_000)
            context.set_default_navigation_timeout(30_000)
            logins = LoginSync(context, options.logins)
            await logins.load()
            if options.login_url:
                await _wait_for_login(context, logins, options.login_url)
            else:
                await _Server(options, browser, context, logins).serve()
        finally:
            await browser.close()


async def _next_line() -> bytes:
    return await anyio.to_thread.run_sync(sys.stdin.buffer.readline, abandon_on_cancel=True)


async def _wait_for_login(context: BrowserContext, logins: LoginSync, url: str) -> None:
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
        window.start_soon(_cancel_at_end_of_stdin, window.cancel_scope)
        while context.pages:
            await logins.capture(context.pages)
            await anyio.sleep(_CAPTURE_EVERY_S)
        await logins.capture_all()
        window.cancel_scope.cancel()
    if not context.pages:
        logins.save(by_user=True)


async def _cancel_at_end_of_stdin(scope: anyio.CancelScope) -> None:
    await _next_line()
    scope.cancel()


class _Server:
    def __init__(
        self, options: DriverOptions, browser: Browser, context: BrowserContext, logins: LoginSync
    ) -> None:
        self._saves = options.saves
        self._browser = browser
        self._logins = logins
        self._tabs = defaultdict[str, Tab](lambda: Tab(context, Path(options.screenshots)))

    async def serve(self) -> None:
        async with anyio.create_task_group() as calls:
            self._browser.on("disconnected", lambda _: calls.cancel_scope.cancel())
            while line := await _next_line():
                calls.start_soon(self._answer, decode(json.loads(line), Request))
            calls.cancel_scope.cancel()
        if not self._browser.is_connected():
            raise AutoDevError("Chromium died.")

    async def _answer(self, request: Request) -> None:
        tab = self._tabs[request.participant]
        async with tab.lock:
            try:
                with anyio.fail_after(CALL_S):
                    await self._logins.load()
                    response = await tab.use(request.call)
            except TimeoutError:
                await tab.close()
                response = Response(error="The page stopped responding, so your tab was closed.")
            except (Error, AutoDevError, OSError) as error:
                # If Chromium has died, this sleep is cancelled, and the host retries in a new one.
                await anyio.sleep(0.2)
                response = Response(error=str(error))
            if self._saves:
                await self._logins.capture(tab.pages)
                with suppress(AutoDevError, OSError):  # the next call tries again
                    self._logins.save()
        print(json.dumps(encode(evolve(response, id=request.id))), flush=True)
