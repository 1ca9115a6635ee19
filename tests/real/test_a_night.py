import json
from datetime import timedelta

import anyio
import anyio.to_thread
import pytest

from autodev import AutoDev
from autodev.night import watch
from tests.user import FOREVER

pytestmark = [pytest.mark.real, pytest.mark.anyio]

INSTRUCTION = "Always choose SQLite for storage."

ASKING = """
autodev tool call_tower '{"why": "blocked", "message": "Which database?"}'
autodev tool call_tower '{"why": "blocked", "message": "Which logo?"}'
autodev tool question '{"question": "Tabs?"}' > "$NOTES/heard"
"""


def tool(name, **args):
    return {"mcp": f"autodev/{name}", "args": args}


@pytest.mark.parametrize("provider", ["claude", "codex"])
async def test_a_night_with_a_real_cli_as_the_towers(
    provider, autodev, agents, project, model_api, tmp_path, monkeypatch
):
    api = await model_api(
        {
            "*": [
                tool("boss_auto", on=True),
                {"say": "Sleep well."},
                tool("relay", project=project.name, text="S1 covers it.", wait="W1", basis="S1"),
            ],
            "offered decide": [tool("decide", wait="W1", answer="SQLite", basis="S1")],
        }
    )
    autodev.env = api.env
    agents.join(project, dev=[ASKING + FOREVER])
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "tower.json").write_text(json.dumps({"provider": provider}))
    monkeypatch.setattr(watch, "INTERVAL", timedelta(seconds=2))

    async def user(*args):
        return (await anyio.to_thread.run_sync(autodev, *args)).stdout

    async def until(dev, name, **fields):
        with anyio.fail_after(120):
            async for event in dev.events():
                if event.event == name and fields.items() <= event.fields.items():
                    return

    async with AutoDev.open(api.env["AUTODEV_HOME"], env=api.env) as dev:
        await user("memory", "add", INSTRUCTION)
        await user("start", "work", "--detach")
        await until(dev, "wait.opened", id="W3")

        said = await user("tower", "say", "I'm going to sleep")
        assert "Sleep well." in said and "Auto mode is drafted" in said
        assert (await dev.inbox())[-1].blocking

        await user("auto", "confirm")
        heard = json.loads(await anyio.to_thread.run_sync(agents.note, "heard"))
        assert heard["status"] == "cancelled" and "They have not declined" in heard["note"]

        await until(dev, "notice.told")
        await until(dev, "turn.ended", role="tower", outcome="ok")
        listed, morning = await user("auto", "off"), await dev.night.report()

    places = morning.shelved, morning.refused, morning.decided
    assert [[(wait.id, wait.state) for wait in waits] for waits in places] == [
        [("W2", "open")],
        [("W3", "cancelled")],
        [("W1", "answered")],
    ]
    assert listed.index("Which logo?") < listed.index("Tabs?") < listed.index("Which database?")
    assert f"By your instruction S1: {INSTRUCTION}" in listed
    assert morning.watch.spend_usd > 0
    assert INSTRUCTION in json.dumps([r["body"] for r in api.requests if r["step"]][-1])
