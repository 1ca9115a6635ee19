import pytest

from autodev.git.worktree import GitWorktree
from autodev.runs.repository import Handback, WorktreeId

pytestmark = pytest.mark.anyio


@pytest.fixture
def deny(run):
    """The head goes back to `base`, and Ann is given what was above it."""

    def deny(base):
        handback, run.tip = Handback(1, base, run.tip), base
        return lambda: run.repository.hand_back(
            WorktreeId("ann", 1), handback, run.landed.get("ann")
        )

    return deny


async def test_denied_work_leaves_every_worktree_but_one(run, deny, write):
    await run.begin()
    await run.work({"a": "1"})
    await run.work({"b": "1"}, "bob")
    write((await run.prepare("cy")).path, {"c": "1"})
    await deny(run.base)()
    for name in ("ann", "bob", "cy"):
        assert (await run.prepare(name)).conflicts == ()
    assert await run.changed(await run.capture()) == {"a": "added", "b": "added"}
    assert await run.capture("bob") is None
    assert await run.changed(await run.capture("cy")) == {"c": "added"}


async def test_a_turn_that_a_denial_overtook_captures_only_its_own_work(run, deny, write):
    await run.begin()
    await run.work({"a": "1"})
    write((await run.prepare("bob")).path, {"b": "1"})
    deny(run.base)
    merged = await run.repository.merge(await run.capture("bob"), run.tip)
    assert await run.changed(merged) == {"b": "added"}


async def test_later_edits_of_denied_work_do_not_conflict_with_it(run, deny, write):
    await run.begin()
    await run.work({"a": "1"})
    ann = (await run.prepare()).path
    write(ann, {"a": "2"})
    await deny(run.base)()
    assert ((await run.prepare()).conflicts, (ann / "a").read_text()) == ((), "2")


async def test_work_is_handed_back_once_even_if_the_host_dies_in_the_middle(
    run, deny, write, monkeypatch
):
    await run.begin()
    await run.work({"a": "1", "b": "1"})
    ann = (await run.prepare()).path
    write(ann, {"a": "2"})
    hand_back = deny(run.base)
    with monkeypatch.context() as crash:
        crash.setattr(GitWorktree, "write_secrets", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await hand_back()
    await hand_back()
    write(ann, {"b": None})
    await hand_back()
    assert await run.changed(await run.capture()) == {"a": "added"}
    assert (ann / "a").read_text() == "2"


async def test_work_is_handed_back_to_a_participant_that_has_no_worktree_yet(run, deny):
    await run.begin()
    await run.work({"b": "1"}, "bob")
    await deny(run.base)()
    assert list(await run.repository.unlanded(run.tip, {"ann": None, **run.landed})) == ["ann"]
