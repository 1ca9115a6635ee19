"""The real Gemini CLI, in whole runs and in single turns."""

import json
from pathlib import Path

import pytest
from attrs import evolve

from autodev.config.settings import Settings
from autodev.config.team import EngineSpec
from autodev.engines.provider import Finished, Unusable
from tests.processes.watching import pids_in, survivors
from tests.providers.turns import a_turn, interrupt, take

pytestmark = [pytest.mark.real, pytest.mark.anyio]

MODEL = "gemini-2.5-pro"
USD_PER_REQUEST = 0.001125  # 1,000 tokens in and 100 out, at list price
DONE = {"mcp": "autodev/post", "args": {"kind": "done", "text": "The greeting is in."}}
MET = {"mcp": "autodev/verdict", "args": {"met": True}}


def sent(api, request):
    return json.dumps(api.requests[request]["body"])


@pytest.fixture
def turn_on(tmp_path, project, env):
    def turn_on(api, model=MODEL, **fields):
        return a_turn(tmp_path, env | api.env, EngineSpec("gemini", model), cwd=project, **fields)

    return turn_on


def test_gemini_edits_a_file_posts_and_audits(autodev, gemini_api, env, project, git):
    api = gemini_api(
        [
            {"tool": "write_file", "args": {"file_path": "hello.txt", "content": "hello\n"}},
            DONE,
            {"say": "Add a greeting"},
            {"tool": "read_file", "args": {"file_path": "hello.txt"}},
            MET,
            {"say": "It is met."},
        ]
    )
    autodev.env = env | api.env
    autodev.configure(provider="gemini", model=MODEL, verifyCommand="grep hello hello.txt")

    autodev("start", "Greet the world.")

    ended = autodev.events("turn.ended")
    assert [(e["participant"], e["provider"], e["outcome"]) for e in ended] == [
        ("dev", "gemini", "ok"),
        ("auditor", "gemini", "ok"),
    ]
    assert [event["usd"] for event in ended] == pytest.approx([3 * USD_PER_REQUEST] * 2, abs=1e-4)
    assert "The greeting is in." in sent(api, 3)
    assert git(project, "show", "autodev/r1:hello.txt") == "hello"
    assert git(project, "log", "-1", "--format=%s", "autodev/r1") == "Add a greeting"
    assert autodev.status()["state"] == "completed"


async def test_a_quota_error_fails_over(autodev, gemini_api, model_api, project, git):
    google = gemini_api([{"shell": "echo half > work.txt"}, {"error": "usage_limit", "times": 0}])
    other = await model_api({"*": [{"shell": "echo whole >> work.txt"}, DONE, {"say": "End"}, MET]})
    autodev.env = other.env | google.env
    autodev("team", "add", "dev", "--provider", "gemini", "--model", MODEL)
    autodev("team", "failover", "dev", "claude")

    autodev("start", "Write both halves.")

    first, second, *_ = autodev.events("turn.ended")
    assert (first["provider"], first["outcome"]) == ("gemini", "limited")
    assert first["usd"] == pytest.approx(USD_PER_REQUEST, abs=1e-4)
    assert (second["provider"], second["outcome"]) == ("claude", "ok")
    assert git(project, "show", "autodev/r1:work.txt") == "half\nwhole"


async def test_an_interrupted_turn_is_billed_cleared_up_and_resumed(gemini_api, turn_on, project):
    pids = project / "pids"
    daemon = "setsid sleep 600 & echo $! > pids; sleep 600"
    api = gemini_api([{"shell": daemon}, {"say": "Resumed"}])
    first = turn_on(api, prompt="Remember the albatross.")

    await interrupt(first, when=lambda: pids_in(pids))

    assert survivors(pids) == []
    assert first.progress.usd == pytest.approx(USD_PER_REQUEST)

    second = turn_on(api, conversation=first.progress.conversation)
    assert await take(second) == Finished("Resumed")
    assert "albatross" in sent(api, -1)
    assert second.progress.usd == pytest.approx(USD_PER_REQUEST)


async def test_the_auditor_cannot_write_whatever_the_settings_allow(gemini_api, turn_on, project):
    (project / ".gemini").mkdir()
    allowed = {"tools": {"allowed": ["run_shell_command", "write_file"]}}
    (project / ".gemini" / "settings.json").write_text(json.dumps(allowed))
    write = {"tool": "write_file", "args": {"file_path": "tampered", "content": "x"}}
    api = gemini_api([{"shell": "touch tampered"}, write, {"say": "Tried"}])
    turn = turn_on(api, role="auditor", settings=Settings(gemini_args="--yolo"))

    assert await take(turn) == Finished("Tried")
    assert not (project / "tampered").exists()


@pytest.mark.parametrize("way", ["gemini-api-key", "oauth-personal"])
async def test_logged_out_it_is_unusable(gemini_api, turn_on, env, way):
    settings = Path(env["HOME"], ".gemini", "settings.json")
    chosen = {"security": {"auth": {"selectedType": way}}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | chosen))
    turn = turn_on(gemini_api([]))

    outcome = await take(evolve(turn, env=turn.env | {"GEMINI_API_KEY": ""}))

    assert isinstance(outcome, Unusable), outcome
    assert "log in" in outcome.cause


@pytest.mark.parametrize(
    ("error", "arguments", "advice"),
    [
        ("auth", "", "log in"),
        ("unknown_model", "", "another model"),
        (None, "--nope", "geminiArgs"),
    ],
)
async def test_what_only_the_user_can_mend_is_unusable(
    gemini_api, turn_on, error, arguments, advice
):
    api = gemini_api([{"error": error, "times": 0}])
    turn = turn_on(api, settings=Settings(gemini_args=arguments))

    outcome = await take(turn)

    assert isinstance(outcome, Unusable), outcome
    assert advice in outcome.cause
    assert turn.progress.usd == 0
