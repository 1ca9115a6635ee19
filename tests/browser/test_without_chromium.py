"""What is refused, and said, before any browser starts."""

import sys

import pytest

from autodev import AutoDev, AutoDevError, BadInput
from autodev.browser import logins
from autodev.home import Home
from tests.tools.test_over_http import Puppet, send

pytestmark = pytest.mark.anyio

TEAM = [{"name": "dev", "provider": "puppet"}]
ENABLED = {"capability.computerUse.enabled": True}


@pytest.fixture
def a_program(tmp_path):
    (tmp_path / "bin" / "chromium").touch(mode=0o755)


@pytest.fixture
async def dev():
    puppet = Puppet()
    async with AutoDev.open(providers={"puppet": puppet}) as dev:
        dev.turns = puppet.turns
        yield dev


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a browser is found off PATH too")
async def test_start_says_what_is_missing(dev, project, tmp_path, a_program, monkeypatch):
    with pytest.raises(BadInput, match=r"no display.*headless to true"):
        config = ENABLED | {"capability.computerUse.headless": False}
        await dev.start(project, "look", team=TEAM, config=config)
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(BadInput, match=r"\.\[browser\].*apt install chromium"):
        await dev.start(project, "look", team=TEAM, config=ENABLED, env={"PATH": str(tmp_path)})


async def test_without_computer_use_there_is_no_word_of_a_browser(dev, project):
    await dev.start(project, "look", team=TEAM)
    turn = await dev.turns.get()
    assert "browser_snapshot" not in turn.prompt
    with pytest.raises(BadInput, match="There is no tool"):
        await turn.call("browser_snapshot", {})


async def test_a_bad_login_is_refused(dev, site, a_program):
    for body, why in [
        ({"url": "file:///notes.txt"}, "http:// or https://"),
        ({"url": site.url, "profile": "../x"}, "letters"),
        ({"url": site.url, "profile": "ephemeral"}, "name a saved profile"),
        ({"url": site.url, "run": "r9"}, "r9"),
    ]:
        status, reply = await send("/api/browserlogin", Home().find_server().token, body)
        assert status == 400 and why in reply["error"], reply


def test_a_run_does_not_undo_a_login_that_the_user_made_meanwhile(tmp_path):
    def session(value):
        return logins.with_cookies({}, [{"domain": "a", "path": "/", "name": "s", "value": value}])

    file = tmp_path / "default.json"
    at_the_start = logins.read(file)
    logins.write_changes(file, at_the_start, session("the user's"), by_user=True)
    logins.write_changes(file, at_the_start, session("anonymous"), by_user=False)
    assert logins.read(file).items == session("the user's")
    logins.write_changes(file, logins.read(file), {}, by_user=False)
    assert logins.read(file).items == {}
    file.write_text("{")
    with pytest.raises(AutoDevError, match="delete it, and log in again"):
        logins.read(file)
