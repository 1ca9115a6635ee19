"""Browsers that belong to no run: the user's login window, and the doctor's trial."""

import secrets
import shlex
import tempfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import anyio

from autodev.browser.calls import BrowserCall
from autodev.browser.messages import DriverOptions, Request
from autodev.browser.process import DriverProcess
from autodev.browser.system import find_browser
from autodev.errors import AutoDevError
from autodev.processes.launcher import Launcher


def login_command(url: str, run: str) -> str:
    # With no quote left inside, PowerShell reads it as a POSIX shell does.
    return shlex.join(["autodev", "browser", "login", url.replace("'", "%27"), "--run", run])


async def log_in(launcher: Launcher, url: str, logins: Path, env: Mapping[str, str]) -> None:
    """Show the page until the user closes the window. If cancelled, it saves nothing."""
    instead = "Run `autodev browser login` in a terminal on this machine's desktop."
    program = find_browser(env, headless=False, instead=instead)
    options = DriverOptions(program=program, headless=False, logins=str(logins), login_url=url)
    logins.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(DriverProcess(options)) as driver:
        if why := await driver.run(launcher, env, logins.with_name(f"{secrets.token_hex(8)}.pid")):
            raise AutoDevError(f"No login was saved. {why}")


async def try_browser(launcher: Launcher, env: Mapping[str, str], headless: bool) -> str:
    """Start the browser as a run would, and name its program."""
    options = DriverOptions(program=find_browser(env, headless=headless), headless=headless)
    with (
        tempfile.TemporaryDirectory() as folder,
        anyio.CancelScope() as answered,
        closing(DriverProcess(options, lambda _: answered.cancel())) as driver,
    ):
        driver.send(Request(1, "doctor", BrowserCall(action="console")))
        why = await driver.run(launcher, env, Path(folder, "keeper.pid"))
        if not answered.cancel_called:
            raise AutoDevError(f"{options.program} does not start. {why}")
    return options.program
