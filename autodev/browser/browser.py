"""The actor that owns a run's Chromium. It has no stored state: a new life starts a new one."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import assert_never

import anyio
from attrs import evolve, field, frozen

from actors import Actor, Handle, Question, Reply
from autodev.browser.calls import BrowserCall, Launch, Order, Seen
from autodev.browser.places import EPHEMERAL, Places
from autodev.browser.process import DriverProcess
from autodev.browser.system import find_browser
from autodev.config.settings import Settings
from autodev.errors import AutoDevError


@frozen
class Browse(Question[Seen]):
    """It brings the settings, since a resume can change them."""

    participant: str
    call: BrowserCall
    settings: Settings
    env: Mapping[str, str] = field(repr=False)


@frozen
class Close:
    for_good: bool


@frozen
class _Ended:
    why: str | None


@frozen
class _Pending:
    asked: Browse
    reply: Reply
    second_try: bool = False


BrowserMessage = Browse | Close | Seen | _Ended


class Browser(Actor[BrowserMessage]):
    refusals = (AutoDevError,)

    def __init__(self, places: Places) -> None:
        self._places = places
        self._running: tuple[DriverProcess, Handle] | None = None
        self._one_at_a_time = anyio.Lock()
        self._pending: dict[int, _Pending] = {}
        self._ids = itertools.count(1)

    async def stopped(self) -> None:
        self._stop()

    async def receive(self, message: BrowserMessage) -> None:
        match message:
            case Browse():
                launch = self._launch_for(message)
                if self._running and self._running[0].launch != launch:
                    self._close()
                self._order(launch, _Pending(message, self.reply_later()))
            case Seen():
                if pending := self._pending.pop(message.id, None):
                    pending.reply.send(message)
            case _Ended(why):
                self._try_again(why)
            case Close(for_good):
                self._close()
                if for_good:
                    with suppress(OSError):
                        self._places.logins(EPHEMERAL).unlink()
            case _:
                assert_never(message)

    def _launch_for(self, asked: Browse) -> Launch:
        profile, headless = (
            asked.settings.computer_use_profile,
            asked.settings.computer_use_headless,
        )
        return Launch(
            program=find_browser(asked.env, headless=headless),
            headless=headless,
            logins=str(self._places.logins(profile)),
            saves=profile != EPHEMERAL,
            screenshots=str(self._places.screenshots),
        )

    def _order(self, launch: Launch, pending: _Pending) -> None:
        asked, id = pending.asked, next(self._ids)
        if not self._running:
            driver = DriverProcess(launch, self.ref.tell)
            job = self.start_job(partial(self._run, driver, asked.env, self._places.pid_file))
            self._running = driver, job
        self._pending[id] = pending
        self._running[0].send(Order(id, asked.participant, asked.call))

    async def _run(self, driver: DriverProcess, env: Mapping[str, str], pid_file: Path) -> _Ended:
        async with self._one_at_a_time:  # the last one may still be closing
            return _Ended(await driver.run(env, pid_file))

    def _try_again(self, why: str | None) -> None:
        """No click can happen twice, since the new browser's tabs are empty."""
        assert self._running
        launch = self._running[0].launch
        for pending in self._stop():
            if pending.second_try:
                pending.reply.send(Seen(error=f"The browser does not stay up. {why or ''}"))
            elif not pending.reply.done():
                self._order(launch, evolve(pending, second_try=True))

    def _close(self) -> None:
        for pending in self._stop():
            pending.reply.send(Seen(error="The browser was closed."))

    def _stop(self) -> list[_Pending]:
        if self._running:
            driver, job = self._running
            job.cancel()
            driver.close()
        unanswered = list(self._pending.values())
        self._running, self._pending = None, {}
        return unanswered
