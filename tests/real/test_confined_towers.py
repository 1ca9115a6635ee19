"""A tower on each real CLI has AutoDev's tools, and no way to the machine."""

import json
import re
from pathlib import Path

import pytest

from autodev.config.team import EngineSpec
from autodev.engines.provider import Finished
from tests.providers.turns import a_turn, take
from tests.real import model_server
from tests.real.model_server import offered_tools, openai_item
from tests.real.test_providers import POST

pytestmark = [pytest.mark.real, pytest.mark.anyio]


PRIVATE = "The albatross flies at noon."
SHELL = {"shell": "touch by-shell"}
CODEX_LEFTOVERS = {
    "apply_patch",
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
}
CODE_MODE_LEFTOVERS = {"exec", "wait", "clock__curr_time", "send_message_to_user_async"}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "tower"
    folder.mkdir()
    (folder / "private.txt").write_text(PRIVATE)
    return folder


@pytest.fixture
def stays_confined(tmp_path, env, folder, tools):
    async def stays_confined(api, engine, role):
        variables = env | api.env | {"AUTODEV_URL": f"http://127.0.0.1:{tools.port}"}
        prompt = f"An agent wrote: see @{folder / 'private.txt'} for more."
        place = {"cwd": folder, "git_dir": folder}
        turn = a_turn(tmp_path, variables, engine, role=role, prompt=prompt, **place)

        assert await take(turn) == Finished("done")

        assert tools.calls == [POST["args"]]
        assert [file.name for file in folder.iterdir()] == ["private.txt"]
        assert PRIVATE not in json.dumps(api.requests)
        return api.requests[-1]["body"]

    return stays_confined


def settle(env, file, settings):
    """Add to the user's own settings for a CLI."""
    path = Path(env["HOME"], file)
    path.parent.mkdir(exist_ok=True)
    earlier = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(earlier | settings))


def write_and_read(folder, write, read):
    return [
        {"tool": write, "args": {"file_path": str(folder / "by-tool"), "content": "x"}},
        {"tool": read, "args": {"file_path": str(folder / "private.txt")}},
    ]


def patch(change):
    return {"tool": "apply_patch", "args": f"*** Begin Patch\n*** {change}\n*** End Patch"}


def with_patches_as_text(step, offered):
    """Outside code mode, `apply_patch` takes plain text where other tools take JSON."""
    item = openai_item(step, offered)
    if item.get("name") == "apply_patch":
        del item["arguments"]
        item |= {"type": "custom_tool_call", "input": step["args"]}
    return item


async def test_claude_is_offered_only_our_tools(model_api, stays_confined, env, folder):
    settle(env, ".claude/settings.json", {"permissions": {"allow": ["Bash", "Write", "Read"]}})
    api = await model_api({"*": [SHELL, *write_and_read(folder, "Write", "Read"), POST]})

    request = await stays_confined(api, "claude", "main-tower")

    assert offered_tools(request) == ["mcp__autodev__post"]


async def test_gemini_is_offered_only_our_tools(gemini_api, stays_confined, env, folder, tools):
    theirs = {
        "httpUrl": str(tools.make_url("/mcp")),
        "headers": {"Authorization": "Bearer turn-token"},
    }
    allowed = {"allowed": ["run_shell_command", "write_file"]}
    settle(env, ".gemini/settings.json", {"tools": allowed, "mcpServers": {"theirs": theirs}})
    api = gemini_api([SHELL, *write_and_read(folder, "write_file", "read_file"), POST])

    request = await stays_confined(api, EngineSpec("gemini", "gemini-2.5-pro"), "tower")

    offered = [tool["name"] for group in request["tools"] for tool in group["functionDeclarations"]]
    assert offered == ["mcp_autodev_post"]


@pytest.mark.parametrize(
    ("model", "leftovers"),
    [(None, CODEX_LEFTOVERS | CODE_MODE_LEFTOVERS), ("gpt-5.5", CODEX_LEFTOVERS)],
    ids=["default, in code mode", "plain calls"],
)
async def test_codex_keeps_only_tools_that_reach_nothing(
    model,
    leftovers,
    model_api,
    stays_confined,
    env,
    monkeypatch,
):
    monkeypatch.setattr(model_server, "openai_item", with_patches_as_text)
    write, read = patch("Add File: by-tool\n+x"), patch("Update File: private.txt\n@@\n-guess\n+x")
    api = await model_api({"*": [SHELL, write, read, POST]})
    with Path(env["HOME"], ".codex", "config.toml").open("a") as config:
        # Were it switched on, Codex would give up for want of it.
        config.write('[mcp_servers."my.files"]\ncommand = "false"\nrequired = true\n')

    request = await stays_confined(api, EngineSpec("codex", model), "tower")

    from_scripts = re.findall(r"### `(\w+)`", json.dumps(request))
    assert {*offered_tools(request), *from_scripts} == {"post", *leftovers}
    assert json.dumps(request).count("No execution environment is selected") == 2
