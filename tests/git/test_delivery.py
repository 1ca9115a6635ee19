import os

import pytest

from autodev.errors import AutoDevError, BadInput, MergeConflict

pytestmark = pytest.mark.anyio

BRANCH = "autodev/r1"
LINES = "".join(f"line {number}\n" for number in range(10))


@pytest.fixture
async def run(run, commit):
    commit({"poem": LINES})
    await run.begin()
    return run


async def test_the_branch_follows_the_tip_whatever_the_user_does_meanwhile(
    run, project, git, commit
):
    await run.repository.publish(run.tip, BRANCH)
    git(project, "switch", "-qc", "theirs")
    theirs = commit({"poem": "rewritten"})
    await run.work({"a": "x"})
    await run.repository.publish(run.tip, BRANCH)
    assert git(project, "rev-parse", BRANCH, "HEAD").split() == [run.tip, theirs]
    assert git(project, "status", "--porcelain") == ""


async def test_a_branch_that_is_checked_out_or_moved_is_left_alone(run, project, git, commit):
    await run.repository.publish(run.tip, BRANCH)
    git(project, "switch", "-q", BRANCH)
    await run.repository.publish(run.tip, BRANCH)
    await run.work({"a": "x"})
    with pytest.raises(AutoDevError, match="is checked out in"):
        await run.repository.publish(run.tip, BRANCH)

    theirs = commit({"b": "x"})
    git(project, "switch", "-q", "main")
    with pytest.raises(AutoDevError, match="commits that are not the run's"):
        await run.repository.publish(run.tip, BRANCH)
    assert git(project, "rev-parse", BRANCH) == theirs


async def test_a_branch_that_blocks_the_name_is_named(run, project, git):
    git(project, "branch", "autodev")
    with pytest.raises(AutoDevError, match="one called autodev;"):
        await run.repository.publish(run.tip, BRANCH)


async def test_changes_fit_a_prompt_and_the_diff_is_whole(run, project, tmp_path, git):
    files = {"poem": None, "詩": LINES, "big": "x\n" * 100_000, "image": b"\0\xff"}
    await run.work(files | {os.fsdecode(b"caf\xe9"): b"\xe9"})

    changes = await run.repository.changes(run.base, run.tip)
    assert 150_000 <= len(changes.diff) < 150_100
    added = dict.fromkeys(["詩", "big", "image", "caf\ufffd"], "added")
    assert changes.files == {"poem": "deleted", **added}

    (tmp_path / "patch").write_bytes(await run.repository.diff(run.base, run.tip))
    git(project, "apply", tmp_path / "patch")
    assert (project / "image").read_bytes() == b"\0\xff"


async def test_apply_merges_with_the_users_edits_and_leaves_their_index(run, project, write):
    await run.work({"poem": LINES.replace("1", "one"), "new/a": "x", "README.md": None})
    await run.work({".gitignore": "new/\n"})
    await run.repository.remove_worktrees()
    write(project, {"poem": LINES.replace("8", "eight"), "mine": "x"})
    index = (project / ".git/index").read_bytes()

    applied = await run.repository.apply(run.base, run.tip)

    assert applied == (".gitignore", "README.md", "new/a", "poem")
    assert (project / "poem").read_text() == LINES.replace("1", "one").replace("8", "eight")
    assert (project / "mine").exists()
    assert not (project / "README.md").exists()
    assert (project / ".git/index").read_bytes() == index
    assert await run.repository.apply(run.base, run.tip) == ()


@pytest.mark.parametrize(
    ("theirs", "named"),
    [
        ({"poem": "theirs"}, "poem"),
        ({"out/a": "theirs"}, "out/a"),
        ({"out/a": "theirs", ".gitignore": "out\n"}, "out/a"),
        ({"out": "theirs", ".gitignore": "out\n"}, "out"),
        ({"out/a/b": "theirs", ".gitignore": "out\n"}, "out/a"),
    ],
)
async def test_apply_changes_nothing_on_a_conflict(
    run, project, write, everything_in, theirs, named
):
    await run.work({"poem": "ours", "out/a": "ours", "harmless": "x"})
    write(project, theirs)
    before = everything_in(project)
    with pytest.raises(MergeConflict, match=f"conflicts with yours in {named};"):
        await run.repository.apply(run.base, run.tip)
    assert everything_in(project) == before


async def test_a_later_apply_builds_on_the_last_unless_that_was_undone(run, project):
    await run.work({"note": "v1", "other": "x"})
    await run.repository.apply(run.base, run.tip)
    await run.work({"note": "v2"})
    assert await run.repository.apply(run.base, run.tip) == ("note",)
    assert (project / "note").read_text() == "v2"
    for name in ("note", "other"):
        (project / name).unlink()
    assert await run.repository.apply(run.base, run.tip) == ("note", "other")


async def test_replay_puts_only_the_cars_on_head(run, project, git, commit, write):
    write(project, {"draft": "x"})
    await run.begin()
    await run.work({"a": "x"}, summary="First")
    await run.work({"b": "x"}, summary="Second")
    await run.repository.remove_worktrees()
    commit({"later": "x"})

    assert await run.repository.replay(run.base, run.tip, "review") == 2

    assert git(project, "log", "--format=%s", "main..review").split() == ["Second", "First"]
    assert git(project, "diff", "--name-only", "main", "review").split() == ["a", "b"]
    assert git(project, "status", "--porcelain", "--branch") == "## main\n?? draft"


async def test_replay_makes_no_branch_on_a_conflict(run, project, git, commit):
    await run.work({"poem": "ours"})
    commit({"poem": "theirs"})
    with pytest.raises(MergeConflict, match="conflicts with your HEAD in poem"):
        await run.repository.replay(run.base, run.tip, "review")
    assert git(project, "branch") == "* main"


async def test_replay_refuses_a_name_that_is_taken_or_invalid(run):
    for name in ("main", "main/x", "", "a b", "a..b", "-f", "HEAD", "a\0", "@{-1}"):
        with pytest.raises(BadInput):
            await run.repository.replay(run.base, run.tip, name)


async def test_work_reaches_a_repository_with_no_commit(run_in, tmp_path, git):
    git(tmp_path, "init", "-q", "fresh")
    run = run_in(tmp_path / "fresh", "another run")
    await run.begin()
    await run.work({"a": "x"}, summary="First")
    assert await run.repository.replay(run.base, run.tip, "review") == 1
    assert git(run.project, "log", "--format=%s", "review") == "First"
    assert await run.repository.apply(run.base, run.tip) == ("a",)
