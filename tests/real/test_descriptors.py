"""What each descriptor says of its CLI is true of the real one."""

import json
import os
import pty
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import psutil
import pytest

from autodev.engines.provider import Finished
from autodev.engines.providers import descriptors
from tests.providers.turns import a_turn, take
from tests.user import eventually

pytestmark = [pytest.mark.real, pytest.mark.anyio]
CLIS = descriptors()
# What follows the conversation's id, to say one thing in it. Codex's form needs a terminal.
SAY = {"claude": ["-p"], "codex": [], "gemini": ["--skip-trust", "-p"]}


@pytest.fixture
async def api(name, model_api, gemini_api):
    steps = [{"say": "One."}, {"say": "Two."}]
    return gemini_api(steps) if name == "gemini" else await model_api({"*": steps})


@contextmanager
def in_a_terminal(argv, **options):
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    program = psutil.Popen(argv, **streams, start_new_session=True, **options)
    os.close(theirs)

    def answer():
        with suppress(OSError), os.fdopen(ours, "r+b", buffering=0) as terminal:
            while shown := terminal.read(2**16):
                print(shown)
                if b"\x1b[6n" in shown:  # where is the cursor?
                    terminal.write(b"\x1b[1;1R")

    Thread(target=answer, daemon=True).start()
    try:
        yield
    finally:
        for process in (*program.children(recursive=True), program):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        program.wait()


@pytest.mark.parametrize("name", CLIS)
async def test_the_user_can_resume_a_turn_from_a_moved_state_folder(
    name, api, tools, env, project, tmp_path
):
    cli = CLIS[name]
    env = env | api.env | {cli.state_variable: str(tmp_path / "moved"), "TERM": "xterm"}
    usual, moved = cli.state_path({"HOME": env["HOME"]}), cli.state_path(env)
    usual.mkdir(exist_ok=True)
    shutil.copytree(usual, moved)
    if name == "codex":
        with (moved / "config.toml").open("a", encoding="utf-8") as config:
            config.write(f'[projects."{project}"]\ntrust_level = "trusted"\n')
    url = {"AUTODEV_URL": f"http://127.0.0.1:{tools.port}"}
    turn = a_turn(tmp_path, env | url, name, cwd=project, prompt="Remember the walrus.")

    assert await take(turn) == Finished("One.")
    id = turn.progress.conversation.id
    assert list(moved.rglob(f"*{id[:8]}*.jsonl"))
    assert not list(usual.rglob("*.jsonl"))

    def resumed():
        sent = (json.dumps(request["body"]) for request in list(api.requests))
        return any("Remember the walrus." in it and "Which animal?" in it for it in sent)

    argv = [cli.program, *cli.resume, id, *SAY[name], "Which animal?"]
    with in_a_terminal(argv, cwd=project, env=env):
        eventually(resumed)


@pytest.mark.parametrize("name", CLIS)
async def test_the_state_folder_is_in_the_users_home(name, api, tools, env, project, tmp_path):
    url = {"AUTODEV_URL": f"http://127.0.0.1:{tools.port}"}
    turn = a_turn(tmp_path, env | api.env | url, name, cwd=project)
    assert await take(turn) == Finished("One.")
    folder = Path(env["HOME"], CLIS[name].state_folder)
    assert list(folder.rglob(f"*{turn.progress.conversation.id[:8]}*.jsonl"))


@pytest.mark.parametrize("name", [name for name, cli in CLIS.items() if cli.login_check])
async def test_the_login_command_exists_and_the_check_fails_before_it(name, api, env):
    cli = CLIS[name]
    logged_out = {key: it for key, it in (env | api.env).items() if "OAUTH" not in key}

    def run(*arguments):
        argv = [cli.program, *arguments]
        return subprocess.run(argv, env=logged_out, capture_output=True, text=True, timeout=60)

    assert f"Usage: {' '.join([cli.program, *cli.login])} " in run(*cli.login, "--help").stdout
    assert run(*cli.login_check).returncode == 1
