"""What the user, the agent and the disk can do to a whole run. `tests/git` has the finer cases."""

import resource
import sqlite3
from contextlib import closing

import pytest

from autodev import AutoDev
from autodev.home import Home
from tests.user import DONE, FOREVER

pytestmark = pytest.mark.slow

UNTIL_TOLD = 'echo $$ > "$NOTES/waiting"; until [ -e "$NOTES/go" ]; do sleep 0.02; done'


def test_the_user_works_on_while_the_agent_does_its_worst(autodev, agents, project, git, tmp_path):
    (project / "README.md").write_text("stashed\n")
    git(project, "stash")
    agents.join(
        project,
        dev=[
            f"echo 1 > one; {UNTIL_TOLD}",
            "git stash pop; git config core.editor evil; git reset --hard HEAD~1; echo 2 > two",
            'git switch -c mine; git clean -fdx; echo 3 > three; git add .; git commit -m "Mine"',
            'rm -rf "$PWD"',
            f'test -z "$CLAUDECODE$GIT_DIR" && echo 4 > four; {DONE}',
        ],
    )
    settings = (project / ".git" / "config").read_text()
    inherited = {"CLAUDECODE": "1", "GIT_DIR": str(tmp_path), "GIT_INDEX_FILE": str(tmp_path / "i")}
    autodev("start", "work", "--detach", env=inherited)
    agents.note("waiting")
    git(project, "switch", "-qc", "elsewhere")
    (project / "README.md").write_text("committed\n")
    git(project, "commit", "-qam", "The user's own")
    (project / "README.md").write_text("edited\n")
    (agents.notes / "go").touch()

    assert autodev.events("run.completed", follow=True)
    landed = git(project, "ls-tree", "--name-only", "autodev/r1").split()
    assert landed == ["README.md", "four", "one", "three", "two"]
    assert git(project, "show", "autodev/r1:README.md") == "hello"
    assert git(project, "status", "-sb", "-uno") == "## elsewhere\n M README.md"
    assert git(project, "stash", "list").count("stash@") == 1
    assert (project / ".git" / "config").read_text() == settings


def test_set_up_cannot_reach_the_users_virtualenv(autodev, agents, project, tmp_path, env):
    """`pip install -e .` goes to whichever pip is first on PATH, or to VIRTUAL_ENV."""
    users = tmp_path / "virtualenv" / "bin"
    users.mkdir(parents=True)
    (users / "pip").write_text(f'#!/bin/sh\ntouch "{users}/changed"\n')
    (users / "pip").chmod(0o755)
    activated = {"VIRTUAL_ENV": str(users.parent), "PATH": f"{users}:{env['PATH']}"}
    agents.join(project, dev=[DONE])
    own_pip = "mkdir -p .venv/bin && ln -sf /bin/true .venv/bin/pip"
    autodev.configure(setupCommand=f'test -z "$VIRTUAL_ENV" && {own_pip} && pip install -e .')
    assert "install -e .` passed" in autodev("start", "work", env=activated).stdout
    assert not (users / "changed").exists()


@pytest.mark.anyio
async def test_two_projects_with_one_name_run_side_by_side(agents, tmp_path, git):
    team = agents.script(dev=[f"cp name copy; {DONE}"])
    projects = [tmp_path / parent / "app" for parent in ("ours", "theirs")]
    for project in projects:
        project.mkdir(parents=True)
        git(project, "init", "-q")
        (project / "name").write_text(project.parent.name)
    async with AutoDev.open() as dev:
        runs = [await dev.start(project, "work", team=team) for project in projects]
        branches = [(await run.wait()).branch for run in runs]
    copies = [
        git(p, "show", f"{branch}:copy") for p, branch in zip(projects, branches, strict=True)
    ]
    assert copies == ["ours", "theirs"]


def test_a_disk_that_takes_no_more_holds_the_run_with_the_cause_and_loses_nothing(
    autodev, agents, project, git
):
    agents.join(project, dev=[f"echo 1 > one; {UNTIL_TOLD}", DONE])
    autodev("start", "work", "--detach")
    agents.note("waiting")
    server, unlimited = autodev.server().pid, resource.RLIM_INFINITY
    room = Home().store.with_name("store.sqlite-wal").stat().st_size
    resource.prlimit(server, resource.RLIMIT_FSIZE, (room, unlimited))

    assert "store.sqlite cannot be used" in autodev("say", "hello", expect=1).stderr
    (agents.notes / "go").touch()
    status = autodev.awaits_status(state="paused")
    assert (status["reason"], "disk" in status["detail"]) == ("error", True)

    resource.prlimit(server, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    autodev.awaits_status(state="completed")
    assert git(project, "show", "autodev/r1:one") == "1"
    assert "hello" not in agents.prompt("dev", 2)


def test_a_branch_that_could_not_come_home_does_so_later(autodev, agents, project, git):
    agents.join(project, dev=[f"touch a; {DONE}"])
    git(project, "branch", "autodev")
    assert "git branch -m autodev" in autodev("start", "work").stderr
    autodev("server", "stop")
    git(project, "branch", "-m", "autodev", "mine")
    autodev("server", "start")
    autodev.awaits_status(warnings=["The cost of 2 turns is unknown, so the spend may be low."])
    assert "a" in git(project, "ls-tree", "--name-only", "autodev/r1").split()


def test_a_store_from_a_newer_version_is_refused_with_the_cause(autodev, agents, project):
    agents.join(project, dev=[FOREVER])
    autodev("start", "work", "--detach")
    autodev("server", "stop")
    with closing(sqlite3.connect(Home().store)) as db:
        db.execute("PRAGMA user_version = 99")
    before = Home().store.read_bytes()
    assert "written by a newer AutoDev" in autodev("status", expect=1).stderr
    assert Home().store.read_bytes() == before
