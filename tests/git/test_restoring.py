import pytest

from autodev.git import disk
from autodev.runs.repository import WorktreeId

pytestmark = pytest.mark.anyio

ANN = WorktreeId("ann", 1)


@pytest.fixture
def go_back(run):
    async def go_back(to, commit, number=1):
        run.tip, run.landed = await run.repository.rewind(run.tip, to, "Go back"), {}
        await run.repository.restore(ANN, number, commit)

    return go_back


async def test_a_rewind_adds_to_history_and_is_kept_alive(run, in_clone):
    await run.begin()
    assert await run.repository.rewind(run.tip, run.base, "Go back") == run.tip
    await run.work({"a": "1"})
    rewound = await run.repository.rewind(run.tip, run.base, "Go back")
    in_clone("prune", "--expire=now")
    assert in_clone("log", "-1", "--format=%P %s", rewound) == f"{run.tip} Go back"
    assert await run.changed(rewound, run.base) == {}


async def test_a_restore_removes_later_work_and_spares_what_is_ignored_or_private(
    run, go_back, commit, write
):
    commit({".gitignore": "cache\n"})
    await run.begin()
    await run.work({"landed": "1"})
    ann = (await run.prepare()).path
    await run.repository.drop_secret("keys", "KEY", "hunter2000")
    write(ann, {"README.md": None, "cache": "", ".env": "", "a/.gitignore": "b", "a/b/c": ""})
    await go_back(run.base, run.base)
    names = {path.name for path in ann.iterdir()}
    assert names == {".git", ".gitignore", "README.md", "cache", ".env", "keys"}
    await run.prepare()
    assert await run.capture() is None


@pytest.mark.parametrize("has_worktree", [True, False])
async def test_a_car_is_unlanded_work_again_even_if_it_has_landed_since(run, go_back, has_worktree):
    await run.begin()
    car = await run.car({"a": "1"})
    await run.land(car)
    await run.work({"later": "1"})
    if not has_worktree:
        await run.repository.remove_worktrees()
    await go_back(run.base, car)
    await run.prepare()
    assert await run.changed(await run.capture()) == {"a": "added"}


async def test_a_tip_that_was_once_a_car_is_not_work_again(run, go_back):
    await run.begin()
    await run.work({"a": "1"})
    earlier = run.tip
    await run.work({"b": "1"})
    await go_back(earlier, earlier)
    await run.work({"a": "2"}, "bob")
    assert (await run.prepare()).conflicts == ()
    assert await run.capture() is None


async def test_a_restore_is_done_once_even_if_the_worktree_is_removed(run, go_back, write):
    await run.begin()
    await go_back(run.base, run.base)
    ann = (await run.prepare()).path
    write(ann, {"new": ""})
    await run.repository.restore(ANN, 1, run.base)
    assert (ann / "new").exists()
    await run.repository.remove_worktrees()
    await run.repository.restore(ANN, 1, run.base)
    assert not ann.exists()


async def test_a_restore_that_was_cut_short_is_finished(run, go_back, write, monkeypatch):
    await run.begin()
    ann = (await run.prepare()).path
    write(ann, {"a": "", "b": ""})
    with monkeypatch.context() as crash:
        crash.setattr(disk, "remove_empty_folders", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await go_back(run.base, run.base)
    await go_back(run.base, run.base)
    assert await run.capture() is None
