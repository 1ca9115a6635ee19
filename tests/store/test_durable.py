import sqlite3
from functools import partial

import anyio
import pytest
from attrs import frozen

from actors import Question, System, testing
from autodev.codec import STORED
from autodev.errors import StoreError
from autodev.events import RunWarning
from autodev.sim.store import InMemoryStore
from autodev.store.durable import DurableActor
from autodev.store.journal import Journal
from autodev.store.schema import MIGRATIONS
from autodev.store.sqlite import SqliteStore

pytestmark = pytest.mark.anyio


@frozen
class Tally:
    seen: tuple[str, ...] = ()


@frozen
class Note:
    text: str


@frozen
class Forward(Question[None]):
    text: str


class Clerk(DurableActor):
    def __init__(self, journal, address, trap=()):
        super().__init__(journal, address, Tally())
        self._trap = trap

    async def decide(self, step, message):
        step.update(seen=(*step.state.seen, message.text))
        step.emit(RunWarning(message.text))
        if isinstance(message, Forward):
            step.send("second", Note(message.text))
        elif self._trap:
            raise self._trap.pop()


@pytest.fixture
def opened(tmp_path, monkeypatch):
    for kind in (Tally, Note):
        monkeypatch.setitem(STORED, kind.__name__, kind)
        monkeypatch.setitem(STORED.tag_of, kind, kind.__name__)
    return partial(SqliteStore.open, tmp_path / "store")


async def seen_by(journal, address, count):
    while len((tally := await journal.state(address, Tally) or Tally()).seen) < count:
        await journal.changed.wait()
    return tally.seen


async def test_letters_outlive_the_host_and_a_crash_and_take_effect_once_in_order(opened):
    texts = ("a", "\ud800 odd text", "c")
    async with opened() as store, System() as system:
        first = system.spawn(partial(Clerk, await Journal.open(store), "first"), "first")
        for text in texts:
            await first.ask(Forward(text))
    for _ in range(2):
        async with opened() as store, System() as system:
            journal = await Journal.open(store)
            system.spawn(partial(Clerk, journal, "second", [RuntimeError()]), "second")
            assert await seen_by(journal, "second", 3) == texts
            assert await store.messages() == []
            assert [event.seq for event in await store.events(0, None, 99)] == [1, 2, 3, 4, 5, 6]


async def test_steps_taken_at_once_are_all_kept_with_their_events_in_order(opened):
    async with opened() as store, System() as system, anyio.create_task_group() as tasks:
        journal = await Journal.open(store)
        for name in map(str, range(50)):
            tasks.start_soon(system.spawn(partial(Clerk, journal, name), name).ask, Forward(name))
    async with opened() as store:
        assert [event.seq for event in await store.events(0, None, 99)] == list(range(1, 51))
        assert await store.state("49") == Tally(("49",))


async def test_a_full_store_refuses_with_the_cause_and_changes_nothing(opened):
    async with opened() as store, System() as system:
        journal = await Journal.open(store)
        first = system.spawn(partial(Clerk, journal, "first"), "first")
        await store._select("PRAGMA max_page_count = 8")
        with pytest.raises(StoreError, match="disk is full"):
            await first.ask(Forward("x" * 100_000))
        await first.ask(Forward("small"))
        assert (await store.state("first")).seen == ("small",)


async def test_a_store_from_a_newer_version_is_refused_untouched(opened, tmp_path):
    async with opened([*MIGRATIONS, lambda db: None]):
        pass
    before = (tmp_path / "store").read_bytes()
    with pytest.raises(StoreError, match="newer AutoDev"):
        await opened().__aenter__()
    assert (tmp_path / "store").read_bytes() == before


async def test_migrations_run_once_each_and_all_or_nothing(opened):
    def add_row(db):
        db.execute("""INSERT INTO states VALUES ('new', 'Tally', '{"seen": ["migrated"]}')""")

    def fail(db):
        raise sqlite3.OperationalError("no luck")

    async with opened():
        pass
    with pytest.raises(StoreError, match="no luck"):
        await opened([*MIGRATIONS, add_row, fail]).__aenter__()
    for _ in range(2):
        async with opened([*MIGRATIONS, add_row]) as store:
            assert await store.state("new") == Tally(("migrated",))


def test_a_write_that_fails_is_tried_again_and_the_handler_is_not():
    decided = []

    class Counter(Clerk):
        async def decide(self, step, message):
            decided.append(message)
            await super().decide(step, message)

    async def main():
        store = InMemoryStore(lambda commit: None, interleave=False)
        journal = await Journal.open(store)
        async with System() as system:
            store.host_died.set()  # every write fails
            system.spawn(partial(Counter, journal, "first"), "first").tell(Note("once"))
            await anyio.sleep(60)
            assert isinstance(journal.failures["first"], StoreError)
            store.admit_new_host()
            assert await seen_by(journal, "first", 1) == ("once",) and not journal.failures

    testing.run(main)
    assert decided == [Note("once")]
