import json
import os
import signal

import psutil
import pytest

from tests.real.ntfy import ntfy as ntfy
from tests.user import DONE, eventually, is_gone

pytestmark = [pytest.mark.real, pytest.mark.anyio]

FINISH = [
    {"mcp": "autodev/post", "args": {"kind": "done", "text": "Done."}},
    {"say": "Done."},
    {"mcp": "autodev/verdict", "args": {"met": True}},
]


def kill_server(autodev):
    pid = autodev.server().pid
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: is_gone(pid))


@pytest.mark.parametrize("provider", ["claude", "codex"])
async def test_a_real_cli_blocks_on_a_question_and_gets_the_answer(provider, autodev, model_api):
    api = await model_api(
        {"*": [{"mcp": "autodev/question", "args": {"question": "Tabs?"}}, *FINISH]}
    )
    autodev.env = api.env
    autodev("config", "set", "provider", provider)
    start = autodev.begin("start", "work")
    (wait,) = eventually(lambda: json.loads(autodev("inbox", "--json").stdout))
    assert (wait["text"], wait["blocking"], sum(bool(r["step"]) for r in api.requests)) == (
        "Tabs?",
        True,
        1,
    )

    autodev("inbox", "answer", wait["id"], "Spaces, always.")

    assert start.wait() == 0
    assert "Spaces, always." in json.dumps([r["body"] for r in api.requests if r["step"]][1])
    assert [event["outcome"] for event in autodev.events("turn.ended")] == ["ok", "ok"]


@pytest.mark.parametrize("provider", ["claude", "codex"])
async def test_a_killed_host_ends_a_real_cli_and_its_cost_is_found_later(
    provider, autodev, model_api, tmp_path
):
    stuck = {"shell": f"setsid sleep 600 & echo $! > {tmp_path}/tmp/daemon; sleep 600"}
    api = await model_api({"*": [{"shell": "true"}, stuck, *FINISH]})
    autodev.env = api.env
    autodev("config", "set", "provider", provider)
    autodev("start", "work", "--detach")
    eventually((tmp_path / "tmp" / "daemon").exists)
    descendants = psutil.Process(autodev.server().pid).children(recursive=True)
    kill_server(autodev)
    eventually(lambda: all(is_gone(process.pid) for process in descendants))

    killed, resumed, audit = (e for e in autodev.events(follow=True) if e["event"] == "turn.ended")
    # Every request costs the same: the audit made two, and the other turns two each.
    assert (killed["usd"], resumed["usd"]) == (None, pytest.approx(2 * audit["usd"]))


async def test_ntfy_gets_each_message_intact_and_once_across_a_restart(
    autodev, agents, project, ntfy
):
    autodev.project = project = project.rename(project.with_name("專案"))
    autodev("config", "set", "notify.url", ntfy.url)
    card = """autodev tool call_tower '{"why": "blocked", "message": "請幫忙"}'"""
    agents.join(project, dev=[card, DONE])
    autodev("start", "work", "--detach")
    eventually(lambda: autodev.events("notify.sent") and autodev.status()["state"] == "blocked")
    kill_server(autodev)
    autodev("inbox", "done", "W1")
    autodev.events(follow=True)
    autodev("server", "stop")
    autodev("server", "start")
    autodev("server", "stop")

    needs_you, finished = ntfy.messages()
    assert needs_you["title"] == finished["title"] == "AutoDev · 專案"
    assert "請幫忙" in needs_you["message"] and "autodev inbox done W1" in needs_you["message"]
