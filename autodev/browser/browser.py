"""The actor that owns a run's Chromium. It stores nothing, so a restart gets a new Chromium."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import assert_never

import anyio
from attrs import evolve, field, frozen

from actors import Actor, Handle, Question, Reply
from autodev.browser.calls import BrowserCall
from autodev.browser.messages import DriverOptions, Request, Response
from autodev.browser.paths import EPHEMERAL, BrowserPaths
from autodev.browser.process import DriverProcess
from autodev.browser.system import find_browser
from autodev.config.settings import Settings
from autodev.errors import AutoDevError
from autodev.processes.launcher import Launcher


@frozen
class Browse(Question[Response]):
    """One tool call. It carries the settings, since a resume can change them."""

    participant: str
    call: BrowserCall
    settings: Settings
    env: Mapping[str, str] = field(repr=False)


@frozen
class Close:
    for_good: bool


@frozen
class _Exited:
    why: str | None


@frozen
class _Pending:
    browse: Browse
    reply: Reply
    second_try: bool = False


BrowserMessage = Browse | Close | Response | _Exited


class Browser(Actor[BrowserMessage]):
    refusals = (AutoDevError,)

    def __init__(self, paths: BrowserPaths, launcher: Launcher) -> None:
        self._launcher = launcher
        self._paths = paths
        self._running: tuple[DriverProcess, Handle] | None = None
        self._one_at_a_time = anyio.Lock()
        self._pending: dict[int, _Pending] = {}
        self._ids = itertools.count(1)

    async def stopped(self) -> None:
        self._stop()

    async def receive(self, message: BrowserMessage) -> None:
        match message:
            case Browse():
                options = self._options_for(message)
                if self._running and self._running[0].options != options:
                    self._close()
                self._send(options, _Pending(message, self.reply_later()))
            case Response():
                if pending := self._pending.pop(message.id, None):
                    pending.reply.send(message)
            case _Exited(why):
                self._retry_pending(why)
            case Close(for_good):
                self._close()
                if for_good:
                    with suppress(OSError):
                        self._paths.logins(EPHEMERAL).unlink()
            case _:
                assert_never(message)

    def _options_for(self, browse: Browse) -> DriverOptions:
        profile = browse.settings.computer_use_profile
        headless = browse.settings.computer_use_headless
        return DriverOptions(
            program=find_browser(browse.env, headless=headless),
            headless=headless,
            logins=str(self._paths.logins(profile)),
            saves=profile != EPHEMERAL,
            screenshots=str(self._paths.screenshots),
        )

    def _send(self, options: DriverOptions, pending: _Pending) -> None:
        browse, id = pending.browse, next(self._ids)
        if not self._running:
            driver = DriverProcess(options, self.ref.tell)
            job = self.start_job(partial(self._run, driver, browse.env))
            self._running = driver, job
        self._pending[id] = pending
        self._running[0].send(Request(id, browse.participant, browse.call))

    async def _run(self, driver: DriverProcess, env: Mapping[str, str]) -> _Exited:
        async with self._one_at_a_time:  # the previous driver may still be closing
            return _Exited(await driver.run(self._launcher, env, self._paths.pid_file))

    def _retry_pending(self, why: str | None) -> None:
        """Once, in a new browser. Its tabs are empty, so no click can happen twice."""
        assert self._running
        options = self._running[0].options
        for pending in self._stop():
            if pending.second_try:
                pending.reply.send(Response(error=f"The browser does not stay up. {why or ''}"))
            elif not pending.reply.done():
                self._send(options, evolve(pending, second_try=True))

    def _close(self) -> None:
        for pending in self._stop():
            pending.reply.send(Response(error="The browser was closed."))

    def _stop(self) -> list[_Pending]:
        if self._running:
            driver, job = self._running
            job.cancel()
            driver.close()
        unanswered = list(self._pending.values())
        self._running, self._pending = None, {}
        return unanswered
