import pytest

from autodev.errors import BadInput, MergeConflict

pytestmark = pytest.mark.anyio

LINES = "".join(f"line {number}\n" for number in range(10))


@pytest.fixture
async def run(run, commit):
    commit({"poem": LINES, "src/a": "a\n", "gone": "x\n"})
    await run.begin()
    return run


async def apply(run, *paths, commits=(), folder=""):
    return await run.repository.apply(run.base, run.tip, paths, commits, folder)


async def test_paths_are_taken_as_git_takes_them_and_the_rest_follows(run, project, git):
    renamed = {"poem": None, "docs/poem": LINES}
    await run.work({"src/a": "b\n", "src/b.py": "b", "[c].py": "c", "gone": None, **renamed})

    for wrong in ("README.md", "../..", "", "a\0"):
        with pytest.raises(BadInput):
            await apply(run, "src", wrong)
    assert git(project, "status", "--porcelain") == ""

    assert await apply(run, ".", ":!*.py", folder=str(project / "src")) == ("src/a",)
    assert await apply(run, "../docs", folder="src") == ("docs/poem", "poem")
    assert await apply(run, "*.py") == ("[c].py", "src/b.py")
    assert await apply(run) == ("gone",)
    assert git(project, "diff", "--cached", "--name-only") == ""


async def test_commits_go_in_the_runs_order_all_or_nothing_and_the_rest_follows(run, project):
    ids = []
    for files in ({"src/a": "1\n", "scratch": "x"}, {"src/a": "2\n"}, {"src/a": "3\n"}):
        await run.work(files)
        ids.append(run.tip[:7])
    await run.work({"scratch": None})

    for wrong in (run.base, "HEAD", ids[0][:2]):
        with pytest.raises(BadInput, match="of the run's commits"):
            await apply(run, commits=[wrong])
    with pytest.raises(MergeConflict, match="earlier commits"):
        await apply(run, commits=[ids[0], ids[2]])
    assert not (project / "scratch").exists()

    assert await apply(run, commits=[ids[1], ids[0].upper()]) == ("scratch", "src/a")
    assert (project / "src/a").read_text() == "2\n"
    assert await apply(run) == ("scratch", "src/a")
    assert (project / "src/a").read_text() == "3\n" and not (project / "scratch").exists()


async def test_a_branch_takes_only_the_picked_paths_of_the_picked_commits(run, project, git):
    ids = []
    for name in ("one", "two", "three"):
        await run.work({f"src/{name}": name, name: name}, summary=name)
        ids.append(run.tip)
    await run.work({"four": "4"})

    picked = [ids[2], ids[0], run.tip]
    assert await run.repository.replay(run.base, run.tip, "part", ["src"], picked) == 2
    assert git(project, "log", "--format=%s", "main..part").split() == ["three", "one"]
    assert git(project, "diff", "--name-only", "main", "part").split() == ["src/one", "src/three"]
