"""`autodev start`, with no team, on the real Claude Code and Codex."""

import json
import time

import pytest

pytestmark = [pytest.mark.real, pytest.mark.anyio]

CODEX = "gpt-6.3-astra"  # the pinned version's default


def prompts(api, marker):
    bodies = (json.dumps(request["body"]) for request in api.requests if request["step"])
    return [body for body in bodies if marker in body]


async def test_claude_hits_its_limit_and_codex_finishes_the_work(autodev, model_api, project, git):
    reset = int(time.time()) + 7200
    api = await model_api(
        {
            "*": [
                {"shell": "echo half > work.txt"},
                {"error": "usage_limit", "resets_at": reset, "times": 0},
            ],
            CODEX: [
                {"shell": "echo whole >> work.txt"},
                {"mcp": "autodev/post", "args": {"kind": "done", "text": "Both halves are in."}},
                {"say": "Finish the work"},
                {"shell": "echo tampered >> work.txt"},
                {"mcp": "autodev/verdict", "args": {"met": True}},
                {"say": "It is met."},
            ],
        }
    )
    autodev.env = api.env
    autodev.configure(verifyCommand="grep whole work.txt")

    shown = autodev("start", "Write both halves.").stdout

    assert "dev: claude → codex" in shown
    ended = autodev.events("turn.ended")
    assert [(e["participant"], e["provider"], e["outcome"]) for e in ended] == [
        ("dev", "claude", "limited"),
        ("dev", "codex", "ok"),
        ("auditor", "codex", "ok"),
    ]
    assert ended[0]["resetsAt"] == time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(reset))
    assert all(event["usd"] > 0 for event in ended)
    assert prompts(api, "cut short") and prompts(api, "Both halves are in.")
    assert git(project, "show", "autodev/r1:work.txt") == "half\nwhole"
    assert git(project, "log", "-1", "--format=%s", "autodev/r1") == "Finish the work"
    status = autodev.status()
    assert (status["state"], status["unchecked"], status["warnings"]) == ("completed", 0, [])
    assert not (project / "work.txt").exists()


async def test_codex_works_in_one_conversation_and_claude_audits(autodev, model_api, project, git):
    claim = """autodev tool post '{"kind": "done", "text": "From the shell."}'"""
    api = await model_api(
        {
            CODEX: [
                *({"shell": f"touch one; {claim}"}, {"say": "Add one"}),
                *({"shell": f"touch two; {claim}"}, {"say": "Add two"}),
            ],
            "*": [
                {"mcp": "autodev/verdict", "args": {"met": False, "gaps": ["Two is missing."]}},
                {"say": "A gap."},
                {"mcp": "autodev/verdict", "args": {"met": True}},
            ],
        }
    )
    autodev.env = api.env
    autodev("team", "add", "dev", "--provider", "codex")
    autodev("team", "failover", "dev", "claude")
    assert autodev("doctor").stdout.count("\nproblem") == 0

    autodev("start", "Add one and two.")

    providers = [event["provider"] for event in autodev.events("turn.started")]
    assert providers == ["codex", "claude", "codex", "claude"]
    assert git(project, "log", "--format=%s", "autodev/r1").split("\n") == [
        "Add two",
        "Add one",
        "Begin",
    ]
    assert any("touch one" in body for body in prompts(api, "Two is missing."))
