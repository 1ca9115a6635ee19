"""Participants that really work at once, with real git."""

import json
import subprocess

import pytest

from tests.user import DONE, FOREVER

pytestmark = pytest.mark.slow

PLAN = (
    """autodev tool tasks '{"add": [{"title": "A", "for": "ann"}, {"title": "B", "for": "bob"}]}'"""
)
CHECK = 'test ! -e bob.uses || test -e "$(cat bob.uses)" || { echo bob.uses is broken; exit 1; }'


def side_by_side(agents, project, ann, bob, mend):
    """Both start from one tip. Ann's work lands first, and Bob's then meets it."""
    landed = f'git -C "{project}" log --format=%s autodev/r1 | grep -q Ann'
    agents.join(
        project,
        lead=[PLAN, DONE],
        ann=[
            f"""until [ -e "$NOTES/bob.count" ]; do sleep 0.02; done
            {ann}; autodev tool tasks '{{"finish": 1}}' > /dev/null; echo Ann"""
        ],
        bob=[
            f"""{bob}; autodev tool tasks '{{"finish": 2}}' > /dev/null
            until {landed}; do sleep 0.02; done; echo Bob""",
            *mend,
        ],
    )


@pytest.mark.parametrize(
    ("ann", "bob", "mend", "returns", "files"),
    [
        pytest.param(
            "echo ann > README.md",
            "echo bob > README.md",
            ["echo 'Leaves the markers in'", "echo ann and bob > README.md"],
            ["conflict", "conflict"],
            {"README.md": "ann and bob"},
            id="two edits of one line",
        ),
        pytest.param(
            "mv README.md INTRO.md",
            "echo more >> README.md",
            [],
            [],
            {"INTRO.md": "hello\nmore"},
            id="a rename against an edit",
        ),
        pytest.param(
            "mv README.md INTRO.md",
            "echo README.md > bob.uses",
            ["echo INTRO.md > bob.uses"],
            ["check"],
            {"INTRO.md": "hello", "bob.uses": "INTRO.md"},
            id="two changes that pass alone and fail together",
        ),
    ],
)
def test_both_authors_work_lands_and_the_branch_always_passes(
    ann, bob, mend, returns, files, autodev, agents, project, git, tmp_path
):
    side_by_side(agents, project, ann, bob, mend)
    autodev.configure(verifyCommand=CHECK)
    autodev("start", "work")

    assert [(e["participant"], e["reason"]) for e in autodev.events("car.returned")] == [
        ("bob", reason) for reason in returns
    ]
    if returns:
        told = "has landed, in: README.md" if returns[0] == "conflict" else "bob.uses is broken"
        assert told in agents.prompt("bob", 2)
    names = git(project, "ls-tree", "--name-only", "autodev/r1").split()
    assert {name: git(project, "show", f"autodev/r1:{name}") for name in names} == files
    assert "<<<<<<<" not in git(project, "log", "-p", "autodev/r1")
    git(tmp_path, "clone", "-q", project, "copy")
    for commit in git(project, "rev-list", "autodev/r1").split():
        git(tmp_path / "copy", "checkout", "-q", commit)
        assert subprocess.call(["sh", "-c", CHECK], cwd=tmp_path / "copy") == 0


def test_a_note_to_a_teammate_arrives_with_the_work_that_it_is_about(autodev, agents, project):
    note = """autodev tool post '{"kind": "note", "to": "reviewer", "text": "Read it."}'"""
    agents.join(project, dev=[f"{note}; touch work"], reviewer=[f"test -e work && {DONE}"])
    autodev.configure(gateMode="gated")
    autodev("start", "work", "--detach")
    autodev.awaits_status(state="blocked")
    autodev("approve")
    autodev.events(follow=True)
    assert [e["participant"] for e in autodev.events("turn.started")] == [
        "dev",
        "reviewer",
        "auditor",
    ]
    assert "Read it." in agents.prompt("reviewer", 1)


def test_status_shows_who_does_what_on_which_engine_and_the_train(autodev, agents, project):
    agents.join(
        project,
        lead=[PLAN],
        ann=[f"""autodev tool tasks '{{"claim": 1}}'; {FOREVER}"""],
        bob=["touch slow; echo 'Add a slow thing'"],
    )
    autodev.configure(
        verifyCommand=f'test ! -e slow || {{ echo 1 > "{agents.notes}/checking"; sleep 600; }}'
    )
    autodev("start", "work", "--detach")
    agents.note("waiting"), agents.note("checking")
    lines = [" ".join(line.split()) for line in autodev("status").stdout.split("\n")]
    for expected in (
        "lead idle",
        "ann working on command:sh, task 1",
        "bob landing",
        "Train bob: Add a slow thing",
    ):
        assert expected in lines


def test_the_ready_team_is_spread_over_the_installed_clis(autodev, tmp_path):
    assert "team init" in autodev("team").stdout
    assert "npm install" in autodev("team", "init", expect=2).stderr
    for cli in ("claude", "codex"):
        (tmp_path / "bin" / cli).symlink_to("/bin/true")
    autodev("team", "init")
    team = json.loads(autodev("team", "--json").stdout)
    assert [(it["name"], it["provider"], it["failover"]) for it in team] == [
        ("lead", "claude", [{"provider": "codex"}]),
        ("builder", "codex", [{"provider": "claude"}]),
        ("reviewer", "claude", [{"provider": "codex"}]),
    ]
    assert "already" in autodev("team", "init", expect=1).stderr
