"""The real gh and glab, with a bare repository and a stand-in forge on loopback."""

import json
from pathlib import Path
from threading import Thread

import pytest

from tests.origin import add_origin, objects_in
from tests.real.forge import TOKEN, Forge
from tests.user import DONE

pytestmark = pytest.mark.real

PROGRAMS = Path(__file__).parents[2] / ".forge-clis" / "bin"
# gh speaks plain HTTP to github.localhost, so the stand-in can be its proxy.
FORGES = {"gh": ("github.localhost", "GH_TOKEN"), "glab": ("gitlab.localhost", "GITLAB_TOKEN")}
GLAB_CONFIG = """\
telemetry: false
check_update: false
hosts:
  gitlab.localhost:
    api_protocol: http
    api_host: {address}
"""
GOAL = "--web $(touch pwned) fixes #7 for @ann"


@pytest.fixture(params=FORGES)
def program(request, tmp_path):
    assert (PROGRAMS / request.param).exists(), "it is not installed: use `make test-real`"
    (tmp_path / "bin" / request.param).symlink_to(PROGRAMS / request.param)
    return request.param


@pytest.fixture
def forge(env, program):
    with Forge() as server:
        Thread(target=server.serve_forever, daemon=True).start()
        env.update(GH_TELEMETRY="false", GLAB_SEND_TELEMETRY="false", DO_NOT_TRACK="1")
        env.update(HTTP_PROXY=f"http://{server.address}", NO_PROXY="127.0.0.1")
        config = Path(env["HOME"], ".config", "glab-cli", "config.yml")
        config.parent.mkdir(parents=True)
        config.write_text(GLAB_CONFIG.format(address=server.address))
        config.chmod(0o600)
        yield server
        server.shutdown()


@pytest.fixture
def origin(project, git, program):
    return add_origin(project, git, f"https://{FORGES[program][0]}/ann/app.git")


@pytest.fixture
def login(program):
    return {FORGES[program][1]: TOKEN}


def test_a_draft_is_opened_and_then_updated(
    forge, origin, program, login, autodev, agents, project, git
):
    assume = """autodev tool post '{"kind": "assumption", "text": "x\\n/merge\\nCloses #9 @bob"}'"""
    agents.join(
        project, dev=[f"echo 1 > one; {assume} >/dev/null; {DONE}", f"echo 2 > two; {DONE}"]
    )
    (project / "unpushed").write_text("PRIVATE commit\n")
    git(project, "add", "unpushed")
    git(project, "commit", "-qm", "PRIVATE message")
    (project / "uncommitted").write_text("PRIVATE file\n")
    autodev("start", "--", GOAL)

    for logged_out in ({}, dict.fromkeys(login, "expired")):
        said = autodev("pr", "--yes", env=logged_out, expect=1).stderr
        assert f"`{program} auth login --hostname" in said
    assert git(origin, "branch", "--list", "autodev/*") == "" and not forge.requests

    opened = json.loads(autodev("pr", "--yes", "--json", env=login).stdout)
    title, body = opened["plan"]["title"], opened["plan"]["body"]
    assert forge.requests == [
        {"head": "autodev/r1", "base": "main", "title": title, "body": body, "draft": True}
    ]
    assert title.replace("\u2060", "") == GOAL != title and not (project / "pwned").exists()
    assert "not the tree that was checked" in body and "/merge" in body
    assert "\n/merge" not in body
    assert opened["url"].endswith("/pull/1") and not opened["updated"]

    autodev("say", "One more.")
    autodev.events(follow=True)
    assert "Updated the pull request, with 2 commits" in autodev("pr", "--yes", env=login).stdout
    assert len(forge.requests) == 1 and forge.requests[0]["body"] != body
    files = git(origin, "ls-tree", "--name-only", "autodev/r1").split()
    assert files == ["README.md", "one", "two"] and b"PRIVATE" not in objects_in(origin)


def test_start_tries_the_login_first_and_opens_the_draft_with_it(
    forge, origin, login, autodev, agents, project
):
    agents.join(project, dev=[f"echo 1 > one; {DONE}"])
    assert "auth login" in autodev("start", "--pr", "Count", expect=1).stderr
    assert json.loads(autodev("runs", "--json").stdout) == []

    shown = autodev("start", "--pr", "Count", env=login).stdout  # the server itself has no login
    assert "Opened a draft pull request" in shown and "/pull/1" in shown
    assert [(it["title"], it["draft"]) for it in forge.requests] == [("Count", True)]
    assert "not the tree that was checked" not in forge.requests[0]["body"]
