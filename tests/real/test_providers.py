import json
import os
import time
from datetime import UTC, datetime

import pytest

from autodev.config.settings import Settings
from autodev.config.team import EngineSpec
from autodev.engines.provider import Conversation, Failed, Finished, Limited, Unusable
from autodev.engines.providers.stream import TOOLS_UNREACHABLE
from tests.providers.turns import a_turn, interrupt, take

pytestmark = [pytest.mark.real, pytest.mark.anyio]
both = pytest.mark.parametrize("cli", ["claude", "codex"])

MODELS = {"claude": "claude-opus-5-6", "codex": "gpt-6.2-sol"}
USD_PER_REQUEST = {"claude": 0.006, "codex": 0.003}  # 1,000 tokens in and 100 out, at list price
POST = {"mcp": "autodev/post", "args": {"text": "hello"}}
COMMIT = "touch new && git add new && git -c user.name=a -c user.email=a@a commit -m Added"
# Tests run under /tmp, where Codex's sandbox would otherwise allow any write.
TMP_IS_READ_ONLY = Settings(codex_args="-c sandbox_workspace_write.exclude_slash_tmp=true")


@pytest.fixture
def turn_on(tmp_path, project, tools):
    def turn_on(api, engine, variables=(), **fields):
        if isinstance(engine, str):
            engine = EngineSpec(engine, MODELS[engine])
        env = api.env | {"AUTODEV_URL": f"http://127.0.0.1:{tools.port}"} | dict(variables)
        place = {"cwd": project, "git_dir": project / ".git"}
        return a_turn(tmp_path, env, engine, **place | fields)

    return turn_on


def usd(cli, requests):
    return pytest.approx(requests * USD_PER_REQUEST[cli])


@both
async def test_a_resumed_turn_remembers_and_pays_only_for_itself(cli, model_api, turn_on, tools):
    api = await model_api({"*": [POST, {"say": "One."}, {"say": "Two."}]})
    engine = EngineSpec(cli, MODELS[cli], "high")
    settings = Settings(autocompact="200k", max_spend_usd=5.0)
    first = turn_on(api, engine, {"CLAUDECODE": "1"}, prompt="Say 專案.", settings=settings)
    assert await take(first) == Finished("One.")
    assert tools.calls == [{"text": "hello"}]
    assert ("post", True) in first.progress.signs
    assert first.progress.usd == usd(cli, 2)
    assert not first.progress.metered

    second = turn_on(api, engine, conversation=first.progress.conversation, settings=settings)
    assert await take(second) == Finished("Two.")
    assert second.progress.usd == usd(cli, 1)
    request = json.dumps(api.requests[-1]["body"], ensure_ascii=False)
    assert "Say 專案." in request
    assert '"effort": "high"' in request


@both
async def test_a_prompt_that_looks_like_a_command_reaches_the_model(cli, model_api, turn_on):
    api = await model_api({})
    assert await take(turn_on(api, cli, prompt="/cost is wrong")) == Finished("done")
    assert "/cost is wrong" in json.dumps(api.requests[-1]["body"])


async def test_codex_is_priced_with_no_model_configured(model_api, turn_on):
    turn = turn_on(await model_api({}), EngineSpec("codex"))
    assert await take(turn) == Finished("done")
    assert turn.progress.usd > 0


@both
async def test_a_limit_has_its_reset_and_the_cost_so_far(cli, model_api, turn_on):
    reset = (int(time.time()) // 60 + 120) * 60
    api = await model_api({"*": [POST, {"error": "usage_limit", "resets_at": reset}]})
    limited = turn_on(api, cli, {"TZ": "Asia/Kolkata"})
    outcome = await take(limited)
    assert outcome == Limited(outcome.cause, resets_at=datetime.fromtimestamp(reset, UTC))
    assert limited.progress.usd == usd(cli, 1)

    back = turn_on(api, cli, conversation=limited.progress.conversation)
    assert await take(back) == Finished("done")
    assert back.progress.usd == usd(cli, 1)


async def test_codex_gives_its_reset_to_the_second_when_the_api_does(model_api, turn_on):
    reset = (int(time.time()) // 60 + 120) * 60 + 41
    window = {"used-percent": "100", "window-minutes": "300", "reset-at": str(reset)}
    headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
    api = await model_api({"*": [{"error": "usage_limit", "resets_at": reset, "headers": headers}]})
    turn = turn_on(api, "codex")
    assert (await take(turn)).resets_at.timestamp() == reset
    assert turn.progress.usd == 0


async def test_claude_is_stopped_when_paid_overage_begins(model_api, turn_on):
    reset = int(time.time()) + 7200
    state = {"status": "rejected", "reset": str(reset), "overage-status": "allowed"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in state.items()}
    turn = turn_on(await model_api({"*": [{"shell": "sleep 600", "headers": headers}]}), "claude")
    assert (await take(turn)).resets_at.timestamp() == reset
    assert turn.progress.usd == usd("claude", 1)
    assert turn.progress.metered


@both
async def test_an_interrupted_turn_is_paid_for_once(cli, model_api, turn_on, project):
    api = await model_api({"*": [POST, {"shell": "touch started; sleep 600"}]})
    cut = turn_on(api, cli)
    await interrupt(cut, when=(project / "started").exists)
    assert cut.progress.usd == usd(cli, 2)

    resumed = turn_on(api, cli, conversation=cut.progress.conversation)
    assert await take(resumed) == Finished("done")
    assert resumed.progress.usd == usd(cli, 1)


@both
async def test_the_auditor_cannot_write_but_has_its_tools(cli, model_api, turn_on, project, tools):
    api = await model_api({"*": [{"shell": "echo tampered > README.md"}, POST]})
    settings = Settings(codex_args="--sandbox danger-full-access")
    assert await take(turn_on(api, cli, role="auditor", settings=settings)) == Finished("done")
    assert (project / "README.md").read_text() == "hello\n"
    assert tools.calls == [{"text": "hello"}]


@both
async def test_git_works_in_a_linked_worktree(cli, model_api, turn_on, project, git, tmp_path):
    worktree = tmp_path / "work tree"
    git(project, "worktree", "add", "-qb", "work", str(worktree))
    api = await model_api({"*": [{"shell": COMMIT}]})
    await take(turn_on(api, cli, cwd=worktree, settings=TMP_IS_READ_ONLY))
    assert git(worktree, "log", "-1", "--format=%s") == "Added"


async def test_git_works_for_codex_with_a_separate_git_folder(model_api, turn_on, project, git):
    git_dir = project.with_name("apart.git")
    git(project, "init", "-q", f"--separate-git-dir={git_dir}")
    api = await model_api({"*": [{"shell": COMMIT}]})
    await take(turn_on(api, "codex", git_dir=git_dir, settings=TMP_IS_READ_ONLY))
    assert git(project, "log", "-1", "--format=%s") == "Added"


@both
async def test_the_agents_shell_has_the_turns_path_and_token(cli, model_api, turn_on, project):
    api = await model_api({"*": [{"shell": 'echo "$AUTODEV_TOKEN $PATH" > seen'}]})
    path = os.pathsep.join([str(project / ".venv" / "bin"), api.env["PATH"]])
    await take(turn_on(api, cli, {"PATH": path}))
    seen = (project / "seen").read_text()
    assert seen.startswith("turn-token ")
    assert path in seen


@both
async def test_a_turn_without_its_tools_fails(cli, model_api, turn_on):
    turn = turn_on(await model_api({}), cli, {"AUTODEV_TOKEN": "expired"})
    assert await take(turn) == TOOLS_UNREACHABLE


@both
async def test_a_lost_conversation_is_forgotten(cli, model_api, turn_on):
    lost = Conversation("11111111-2222-4333-8444-555555555555", usd=1)
    turn = turn_on(await model_api({}), cli, conversation=lost)
    assert isinstance(await take(turn), Failed)
    assert turn.progress.conversation is None
    assert turn.progress.usd == 0


@both
async def test_refused_arguments_name_the_setting(cli, model_api, turn_on):
    settings = Settings(claude_args="--no-such-option", codex_args="--no-such-option")
    turn = turn_on(await model_api({}), cli, settings=settings)
    outcome = await take(turn)
    assert isinstance(outcome, Unusable)
    assert "--no-such-option" in outcome.cause
    assert f"{cli}Args" in outcome.cause
    assert turn.progress.usd == 0
