import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from autodev.errors import AutoDevError, BadInput, MergeConflict
from autodev.forge.clients import client_for
from autodev.forge.shell import Shell, without_passwords
from autodev.report.defusing import defused
from tests.origin import add_origin, objects_in

pytestmark = pytest.mark.anyio

BRANCH = "autodev/r1"


@pytest.fixture
def origin(project, git):
    return add_origin(project, git)


@pytest.fixture
def colleague(origin, git, commit, tmp_path):
    def push(files, branch="main", onto="main"):
        if not (clone := tmp_path / "colleague").exists():
            git(tmp_path, "clone", "-q", origin, clone)
        git(clone, "fetch", "-q")
        git(clone, "switch", "-q", "--detach", f"origin/{onto}")
        made = commit(files, clone)
        git(clone, "push", "-q", "origin", f"HEAD:refs/heads/{branch}")
        return made

    return push


async def prepare(run, base=None):
    remote = run.repository.remote(run.env)
    return await remote.prepare(await remote.target(base), run.base, run.tip, BRANCH)


async def push(run, prepared=None):
    prepared = prepared or await prepare(run)
    await run.repository.remote(run.env).push(prepared)
    return prepared


async def test_only_the_runs_commits_leave_and_nothing_of_the_users_changes(
    run, project, origin, colleague, git, commit, write, everything_in
):
    unpushed = commit({"unpushed": "PRIVATE commit\n"})
    git(project, "tag", "-am", "PRIVATE tag", "v1", "origin/main")
    git(project, "config", "push.followTags", "true")
    write(project, {"untracked": "PRIVATE file\n", "README.md": "PRIVATE edit\n"})
    await run.begin()
    await run.work({"a": "a", "scratch": "x"}, summary="Add a. Fixes #1, says @ann")
    await run.work({"scratch": None})
    newest = colleague({"theirs": "x"})
    before = everything_in(project)

    prepared = await prepare(run)
    assert git(origin, "branch", "--list", BRANCH) == ""
    await push(run, prepared)

    assert everything_in(project) == before
    assert (prepared.files, prepared.same_tree) == (("a", "scratch"), False)
    assert git(origin, "rev-parse", f"{BRANCH}~2") == newest
    assert git(origin, "ls-tree", "--name-only", BRANCH).split() == ["README.md", "a", "theirs"]
    objects = objects_in(origin)
    assert b"PRIVATE" not in objects and b"untracked" not in objects
    assert unpushed.encode() not in objects and run.base.encode() not in objects
    assert b"Add a." in objects and b"Fixes #1" not in objects and b"@ann" not in objects


async def test_work_that_builds_on_what_is_unpushed_stays_even_with_a_union_merge(
    run, project, origin, git, commit, write
):
    commit({".gitattributes": "NEWS merge=union\n", "NEWS": "old\n"})
    git(project, "push", "-q", "origin", "main")
    write(project, {"NEWS": "old\nPRIVATE\n"})
    await run.begin()
    await run.work({"NEWS": "old\nPRIVATE\nnew\n"})
    before = objects_in(origin)
    with pytest.raises(MergeConflict, match=r"Nothing was pushed.* in NEWS"):
        await push(run)
    assert objects_in(origin) == before


async def test_it_replaces_its_own_commits_and_never_anybody_elses(run, origin, colleague, git):
    their_run = colleague({"other": "x"}, BRANCH)
    await run.begin()
    await run.work({"a": "a"})
    first = await push(run)
    assert (first.branch, first.same_tree) == (f"{BRANCH}-2", True)

    colleague({"b": "b"})
    second = await push(run)
    assert (second.branch, second.replaces) == (first.branch, first.commits[0].commit)

    await run.work({"c": "c"})
    shown = await prepare(run)
    review = colleague({"a": "better"}, first.branch, onto=first.branch)
    with pytest.raises(AutoDevError, match="stale info"):
        await push(run, shown)
    with pytest.raises(AutoDevError, match="commits that AutoDev did not push"):
        await push(run)
    assert git(origin, "rev-parse", BRANCH, first.branch).split() == [their_run, review]


async def test_each_obstacle_is_named_and_a_later_try_works(run, project, origin, git):
    await run.begin()
    await run.work({"a": "a"})
    with pytest.raises(BadInput, match=r"no branch called 'nope'.*: main"):
        await prepare(run, "nope")
    for hook in (project / ".git/hooks/pre-push", origin / "hooks/pre-receive"):
        hook.write_text("#!/bin/sh\necho Not today >&2; exit 1\n")
        hook.chmod(0o755)
        with pytest.raises(AutoDevError, match=r"Not today.*try again"):
            await push(run)
        hook.unlink()
    await push(run)
    git(origin, "branch", "release", BRANCH)
    with pytest.raises(AutoDevError, match="release has all of the run's work"):
        await prepare(run, "release")
    git(project, "remote", "set-url", "origin", project / "nowhere")
    with pytest.raises(AutoDevError, match="git cannot read origin"):
        await prepare(run)


async def test_a_shallow_clone_pushes_and_the_base_is_remembered(
    run_in, origin, colleague, git, tmp_path
):
    colleague({"b": "b"})
    git(tmp_path, "clone", "-q", "--depth=1", origin.as_uri(), "shallow")
    release = colleague({"c": "c"}, "release")
    await (run := run_in(tmp_path / "shallow")).begin()
    await run.work({"a": "a"})
    await push(run, await prepare(run, "release"))
    assert git(origin, "rev-parse", f"{BRANCH}^") == release
    assert (await prepare(run)).target.base == "release"


async def test_a_remote_that_wants_a_password_gets_no_prompt_and_none_is_shown(run, project, git):
    async def refuse(_):
        return web.Response(status=401, headers={"WWW-Authenticate": "Basic"})

    async with RawTestServer(refuse) as server:
        git(project, "remote", "add", "origin", "-")
        for login in ("", "hunter2@", "ann:hunter2@"):
            git(project, "config", "remote.origin.url", f"http://{login}127.0.0.1:{server.port}/r")
            with pytest.raises(AutoDevError, match="git cannot read origin") as refusal:
                await run.repository.remote(run.env).target(None)
            assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:pw@github.com/o/r.git", ("gh", "github.com", "o/r")),
        ("git@github.com:o/r.js.git", ("gh", "github.com", "o/r.js")),
        ("ssh://git@ssh.github.com:443/o/r", ("gh", "github.com", "o/r")),
        ("https://gitlab.example.com/a/b/c/", ("glab", "gitlab.example.com", "a/b/c")),
        ("https://example.com/o/r", None),
        ("/srv/github.com/o/r.git", None),
    ],
)
async def test_the_address_says_which_forge_it_is(url, expected, tmp_path):
    client = await client_for(Shell(tmp_path, {"PATH": str(tmp_path)}), [url])  # with no programs
    assert (client and (client.program, client.host, client.path)) == expected


def test_passwords_are_hidden():
    shown = without_passwords("https://token@a/b https://me:p@ss@a/b ssh://me:pw@a/b git@a:b")
    assert shown == "https://***@a/b https://***@a/b ssh://me:***@a/b git@a:b"


def test_only_what_a_forge_would_obey_is_defused():
    for text in ("Closes: o/r#1", "fixed GH-2", "Implements issue #3", "@a/b", "[skip ci]"):
        assert defused(text) != text == defused(text).replace("\u2060", "")
    assert defused(harmless := "Fix the parser, as ann@example.com asked in #4") == harmless
