"""Runs that use a real Chromium, against a site on loopback."""

import asyncio
import base64
import json
import os
import re
import shlex
import signal
import stat
from functools import partial
from pathlib import Path

import anyio
import pytest

from autodev import AutoDev, AutoDevError, BadInput
from autodev.home import Home
from tests.tools.test_over_http import Puppet, official_client, send
from tests.user import DONE, FOREVER, eventually, is_gone

pytestmark = [pytest.mark.slow, pytest.mark.anyio]

DESKTOP = {"DISPLAY": "pretend"}
PNG = b"\x89PNG"


def computer_use(**more):
    return {"capability": {"computerUse": {"enabled": True, **more}}}


def ref(page, name):
    return re.search(rf'"{name}".*?\[ref=(\w+)\]', page["snapshot"])[1]


def family(chromium):
    (browser,) = chromium.running()
    return [process.pid for process in (browser, *browser.children(recursive=True))]


def all_end(pids):
    return eventually(lambda: all(map(is_gone, pids)))


def aside(function, *args, **options):
    """The host is in this process, and must go on serving."""
    return anyio.to_thread.run_sync(partial(function, *args, **options))


class Stage:
    def __init__(self, dev, puppet, project):
        self.dev, self.puppet, self.project = dev, puppet, project

    async def start(self, project=None, names=("dev",), **settings):
        team = [{"name": name, "provider": "puppet"} for name in names]
        config = computer_use(**settings)
        run = await self.dev.start(project or self.project, "look", team=team, config=config)
        return run, await self.puppet.turns.get()


@pytest.fixture
async def stage(project, chromium):
    puppet = Puppet()
    async with AutoDev.open(providers={"puppet": puppet}, env=DESKTOP) as dev:
        yield Stage(dev, puppet, project)


async def reads(turn, url):
    return (await turn.call("browser_navigate", {"url": url}))["snapshot"]


def test_one_login_serves_a_later_run(autodev, agents, project, chromium, site):
    autodev("browser", "login", f"{site.url}/login", env=DESKTOP)
    autodev("server", "stop")
    script = f"""
        autodev tool browser_navigate '{{"url": "{site.url}"}}' > "$NOTES/page"
        autodev tool browser_click '{{"target": "text=Press"}}' > "$NOTES/clicked"
        autodev tool browser_screenshot > "$NOTES/shot"
        pwd > "$NOTES/worktree"; echo seen > seen; {DONE}"""
    agents.join(project, dev=[script])
    autodev.configure(**computer_use())
    autodev("start", "look")
    assert "Signed in" in agents.note("page") and "stored-token" in agents.note("page")
    assert "Pressed" in agents.note("clicked")
    shot = Path(json.loads(agents.note("shot"))["path"])
    assert shot.read_bytes().startswith(PNG) and not shot.is_relative_to(agents.note("worktree"))
    assert "browser_navigate" in agents.prompt("dev", 1)
    assert ["--headless" in start for start in chromium.starts()] == [False, True]
    eventually(lambda: not chromium.running())
    files = [path for path in Home().path.rglob("*") if path.is_file()]
    (saved,) = [path for path in files if site.session.encode() in path.read_bytes()]
    assert (saved.name, stat.S_IMODE(saved.stat().st_mode)) == ("default.json", 0o600)


async def test_a_run_has_only_its_own_profiles_logins(stage, autodev, site):
    await aside(autodev, "browser", "login", f"{site.url}/login", "--profile", "work", env=DESKTOP)
    for profile, sees in [("ephemeral", "Stranger"), ("default", "Stranger"), ("work", "Signed")]:
        run, turn = await stage.start(profile=profile)
        assert sees in await reads(turn, site.url), profile
        await run.stop()
        await run.wait()


async def test_two_runs_at_once_share_a_login_and_keep_it_fresh(stage, site, chromium, git):
    body = {"url": f"{site.url}/login", "project": str(stage.project)}
    assert await send("/api/browserlogin", Home().find_server().token, body) == (200, "default")
    git(stage.project.parent, "clone", "-q", stage.project.name, "second")
    (run, one), (_, two) = await stage.start(), await stage.start(stage.project.parent / "second")
    for page in await asyncio.gather(reads(one, site.url), reads(two, site.url)):
        assert "Signed in" in page
    assert len(chromium.running()) == 2
    await reads(one, f"{site.url}/renew")
    await reads(two, site.url)  # its cookie is stale now, and must not be written back
    await run.stop()
    await run.wait()
    _, later = await stage.start()
    assert "Signed in" in await reads(later, site.url)


@pytest.mark.parametrize("profile", ["work", "ephemeral"])
async def test_the_login_that_a_wait_asks_for_reaches_the_running_browser(
    stage, autodev, site, tmp_path, profile
):
    run, turn = await stage.start(profile=profile)
    assert "Stranger" in await reads(turn, site.url)
    asking = asyncio.create_task(turn.call("browser_login", {"url": f"{site.url}/login?a=$(b)&c"}))
    (wait,) = await aside(autodev.awaits, "inbox")
    assert f"`autodev browser login '{site.url}/login?a=$(b)&c' --run r1`" in wait["todo"]
    await aside(autodev, *shlex.split(wait["command"])[1:], env=DESKTOP, cwd=tmp_path)
    await stage.dev.answer(wait["id"], "done")
    assert (await asking)["status"] == "answered"
    page = await reads(turn, site.url)
    assert "Signed in" in page and "stored-token" in page
    await run.stop()
    await run.wait()
    _, later = await stage.start(profile=profile)
    assert ("Signed in" in await reads(later, site.url)) == (profile == "work")
    assert not list(Home().work.rglob("logins.json"))


async def test_chromium_starts_on_first_use_is_restarted_and_closes_at_rest(stage, site, chromium):
    run, turn = await stage.start(headless=False)
    assert not chromium.starts()
    await reads(turn, f"{site.url}/session")
    first = family(chromium)
    os.kill(first[0], signal.SIGKILL)
    with pytest.raises(AutoDevError, match="Open one with browser_navigate"):
        await turn.call("browser_click", {"target": "button"})
    assert "Signed in" in await reads(turn, site.url)
    assert all(map(is_gone, first))
    second = family(chromium)
    await run.pause()
    await aside(all_end, second)
    await run.resume()
    assert "Signed in" in await reads(await stage.puppet.turns.get(), site.url)
    third = family(chromium)
    await run.stop()
    await aside(all_end, third)
    assert ["--headless" in start for start in chromium.starts()] == [False] * 3


def test_chromium_does_not_outlive_a_killed_host(autodev, agents, project, chromium, site):
    browse = f"""autodev tool browser_navigate '{{"url": "{site.url}"}}'"""
    agents.join(project, dev=[f"{browse}; {FOREVER}"])
    autodev.configure(**computer_use())
    autodev("start", "look", "--detach")
    agents.note("waiting")
    pids = family(chromium)
    os.kill(autodev.server().pid, signal.SIGKILL)
    all_end(pids)


def test_a_login_that_is_abandoned_or_cannot_open_saves_nothing(autodev, chromium, site):
    command = autodev.begin("browser", "login", site.url)
    assert "There is no display" in command.communicate()[0]
    autodev.env = autodev.env | DESKTOP
    command = autodev.begin("browser", "login", site.url)
    eventually(chromium.running)
    command.kill()
    eventually(lambda: not chromium.running())
    not_tls = site.url.replace("http", "https")
    assert "The page did not open" in autodev("browser", "login", not_tls, expect=1).stderr
    assert not list(Home().profiles.glob("*.json"))


async def test_each_participant_has_a_tab_of_one_browser(stage, site, chromium):
    _, turn = await stage.start(names=("dev", "other"))
    await reads(turn, f"{site.url}/echo?word=mine")
    await turn.call(
        "tasks", {"add": [{"title": "A", "for": "dev"}, {"title": "B", "for": "other"}]}
    )
    turns = [await stage.puppet.next_turn(), await stage.puppet.turns.get()]
    dev, other = sorted(turns, key=lambda turn: turn.participant)
    await reads(other, f"{site.url}/echo?word=theirs")
    assert "mine" in (await dev.call("browser_snapshot", {}))["snapshot"]
    assert len(chromium.starts()) == 1


async def test_the_tools_operate_a_page(stage, site):
    _, turn = await stage.start()
    page = await turn.call("browser_navigate", {"url": site.url})
    assert (page["title"], page["status"]) == ("Home", 200)
    page = await turn.call("browser_click", {"target": ref(page, "Press")})
    await turn.call("browser_click", {"target": ref(page, "Delete")})
    console = (await turn.call("browser_console", {}))["console"]
    for said in ("[log] was pressed", "[confirm, accepted] Sure?", "missing is not defined"):
        assert said in console
    assert (await turn.call("browser_console", {}))["console"] == ""
    with pytest.raises(AutoDevError, match="no e999 now"):
        await turn.call("browser_click", {"target": "e999"})
    async with official_client(turn) as client:
        _, image = (await client.call_tool("browser_screenshot", {"target": "h1"})).content
    assert image.type == "image" and base64.b64decode(image.data).startswith(PNG)
    assert "You sent popup" in (await turn.call("browser_click", {"target": "a"}))["snapshot"]
    first = await turn.call("browser_navigate", {"url": f"{site.url}/long"})
    rest = await turn.call("browser_snapshot", {"offset": 2 * first["nextOffset"]})
    assert len(first["snapshot"]) == 20_000
    assert "number 999" in rest["snapshot"] and "nextOffset" not in rest
    for url in (Path(__file__).as_uri(), "javascript:1", "chrome://version"):
        with pytest.raises(BadInput, match="http or https"):
            await reads(turn, url)


async def test_a_page_that_hangs_can_be_left(stage, site):
    _, turn = await stage.start()
    await reads(turn, f"{site.url}/hang")
    with pytest.raises(AutoDevError, match="Timeout"):
        await turn.call("browser_click", {"target": "button"})
    with anyio.fail_after(25):
        assert "Stranger" in await reads(turn, site.url)


async def test_a_secret_can_be_typed_but_does_not_come_back(stage, autodev, site):
    _, turn = await stage.start()
    secret, drop = "open sesame/42", {"label": "Password", "destination": ".env", "key": "PASSWORD"}
    asking = asyncio.create_task(turn.call("secret_drop", drop))
    await aside(autodev.awaits, "inbox")
    await stage.dev.answer("W1", "secret", secret)
    await asking
    await reads(turn, site.url)
    await turn.call("browser_type", {"target": "select", "text": "Large"})
    page = await turn.call("browser_type", {"target": "input", "text": secret, "submit": True})
    assert site.echoed == [{"size": ["Large"], "word": [secret]}]
    assert "You sent [secret]" in page["snapshot"] and "sesame" not in json.dumps(page)


def test_doctor_tries_the_browser(autodev, agents, project, chromium):
    agents.join(project, dev=[DONE])
    autodev.configure(**computer_use())
    assert re.search(r"ok +Browser +\S+chromium, profile default", autodev("doctor").stdout)
    chromium.program.write_text("#!/bin/sh\necho libnss3 is missing >&2; exit 1\n")
    assert "libnss3 is missing" in autodev("doctor", expect=1).stdout


async def test_a_browser_that_cannot_start_fails_the_call_and_not_the_run(stage, site, chromium):
    run, turn = await stage.start()
    chromium.program.write_text("#!/bin/sh\necho libnss3 is missing >&2; exit 1\n")
    with pytest.raises(AutoDevError, match="libnss3 is missing"):
        await reads(turn, site.url)
    assert (await run.status()).state == "running"
