"""Opening a browser window for the user to log in, and choosing the profile to save that in."""

from collections.abc import Mapping
from pathlib import Path

from autodev.browser.paths import EPHEMERAL, BrowserPaths, saved_logins
from autodev.browser.window import log_in
from autodev.config.load import load_config
from autodev.config.values import NAME, SECRET_URL, InvalidValue
from autodev.errors import BadInput
from autodev.home import Home
from autodev.host.commands import BrowserLogin
from autodev.host.history import History
from autodev.runs.services import Services
from autodev.runs.state import RunState


async def browser_login(
    services: Services, history: History, home: Home, command: BrowserLogin
) -> str:
    try:
        url = SECRET_URL.check("The URL", command.url)
        named = None if command.profile is None else NAME.check("The profile", command.profile)
    except InvalidValue as problem:
        raise BadInput(f"{problem}.") from None
    env = command.env or services.host_env
    project = await services.repositories.root(Path(command.project)) if command.project else None
    run = await (history.run(command.run) if command.run else _browsing_run(history, project))
    profile = named or _profile(run, project, home, env)
    if profile != EPHEMERAL:
        file = saved_logins(services.profiles, profile)
    elif run and not run.finished and run.config.settings.computer_use_profile == EPHEMERAL:
        file = BrowserPaths(services.profiles, Path(run.folder)).logins(profile)
    else:
        raise BadInput(
            "The ephemeral profile keeps a login only for a run that is under way; "
            "name a saved profile, as with `--profile default`."
        )
    await log_in(services.launcher, url, file, env)
    return profile


async def _browsing_run(history: History, project: Path | None) -> RunState | None:
    run = await history.current(str(project))
    return run if run and run.config.settings.computer_use_enabled and not run.finished else None


def _profile(run: RunState | None, project: Path | None, home: Home, env: Mapping[str, str]) -> str:
    settings = run.config.settings if run else load_config(project, home, env).settings
    return settings.computer_use_profile
