import asyncio
import logging
from contextvars import ContextVar
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors import Died, Restarts, System, testing
from tests.actors.probe import Boom, Probe, crash, elapsed_s, hang, settle, spawn_probe

NEVER = Restarts(limit=0)
LABEL = ContextVar("label", default=None)


class Recorder(Probe):
    async def started(self):
        self.seen.append(f"start {self.mailbox.name}")

    async def stopped(self):
        await settle()
        self.seen.append(f"stop {self.mailbox.name}")


def beget(name, **options):
    return lambda actor: actor.spawn(lambda: Recorder(actor.seen), name, **options)


async def test_a_new_life_takes_over_the_mailbox_without_the_fatal_message(system):
    diary = []
    ref = system.spawn(lambda: Recorder(diary), "a")
    ref.tell("before")
    ref.tell(crash)
    await ref.ask("after")
    assert diary == ["start a", "before", "stop a", "start a", "after"]


@pytest.mark.parametrize("crashes", [False, True], ids=["stop", "crash"])
async def test_children_stop_youngest_first_and_before_their_parent(system, crashes):
    diary = []
    parent = system.spawn(lambda: Recorder(diary), "p")
    elder = await parent.ask(beget("elder"))
    await parent.ask(beget("younger"))
    await elder.ask(beget("baby"))
    await settle()
    diary.clear()
    if crashes:
        parent.tell(crash)
        await parent.ask("reborn")
    else:
        await parent.stop()
    assert diary[:4] == ["stop p/younger", "stop p/elder/baby", "stop p/elder", "stop p"]


async def test_a_child_that_crashes_too_often_crashes_its_parent(system):
    diary = []
    parent = system.spawn(lambda: Recorder(diary), "p")
    child = await parent.ask(beget("c", restarts=Restarts(limit=1)))
    child.tell(crash)
    child.tell(crash)
    await asyncio.sleep(1)
    assert diary == ["start p", *["start p/c", "stop p/c"] * 2, "stop p", "start p"]


async def test_a_parent_may_outlive_a_failed_child(system):
    class Stoic(Probe):
        def child_failed(self, child, error):
            self.seen.append((child, type(error)))

    parent = system.spawn(Stoic, "p")
    child, _ = await parent.ask(lambda actor: spawn_probe(actor, restarts=NEVER))
    child.tell(crash)
    await child.wait_stopped()
    assert await parent.ask(lambda actor: actor.seen) == [(child, Boom)]


async def test_a_child_that_is_stopped_has_not_failed(system):
    parent, _ = spawn_probe(system, restarts=NEVER)
    child = await parent.ask(beget("c"))
    await child.stop()
    await child.stop()
    assert await parent.ask("alive") == "alive"


async def test_an_actor_can_stop_itself(system):
    ref, seen = spawn_probe(system)
    ref.tell(lambda actor: actor.ref.stop())
    ref.tell("never")
    await ref.wait_stopped()
    assert seen == []


async def test_awaiting_something_cancelled_is_a_crash_and_not_a_silent_end(system):
    async def await_cancelled(_actor):
        future = asyncio.Future()
        future.cancel()
        await future

    ref, _ = spawn_probe(system)
    with pytest.raises(Died, match="crashed"):
        await ref.ask(await_cancelled)
    assert await ref.ask("alive") == "alive"


@pytest.mark.parametrize(("clean_up", "takes_s"), [(crash, 0), (hang, 30)])
async def test_a_clean_up_that_fails_or_hangs_is_logged_and_left(system, caplog, clean_up, takes_s):
    class Messy(Probe):
        async def stopped(self):
            await clean_up()

    ref = system.spawn(Messy, "messy")
    await settle()
    await ref.stop()
    assert (caplog.messages, elapsed_s()) == (["messy failed to clean up"], takes_s)


def test_a_top_level_actor_that_cannot_start_fails_the_block_at_its_end(caplog):
    async def main():
        async with System() as system:
            await system.spawn(crash, "broken", restarts=Restarts(limit=2)).wait_stopped()

    with pytest.raises(Boom):
        testing.run(main)
    assert caplog.messages == ["broken crashed"] * 3


@given(st.integers(0, 3), st.lists(st.sampled_from([0, 1, 29, 30, 59, 60, 61]), max_size=12))
def test_an_actor_is_given_up_exactly_when_a_window_holds_too_many_crashes(limit, gaps_s):
    times = list(accumulate(gaps_s))
    too_many = (n for n in range(limit, len(times)) if times[n] - times[n - limit] < 60)

    class Parent(Probe):
        def child_failed(self, child, error):
            pass

    async def count_restarts():
        async with System() as system:
            restarts = Restarts(limit=limit, within_min=1)
            parent = system.spawn(Parent, "parent")
            child, _ = await parent.ask(lambda actor: spawn_probe(actor, restarts=restarts))
            for count, gap_s in enumerate(gaps_s):
                await asyncio.sleep(gap_s)
                child.tell(crash)
                try:
                    await child.ask("alive")
                except Died:
                    return count
            return len(gaps_s)

    assert testing.run(count_restarts) == next(too_many, len(times))


def test_a_child_that_asks_its_stopping_parent_has_not_crashed(caplog):
    class Slow(Probe):
        async def stopped(self):
            await asyncio.sleep(10)

    async def main():
        async with System() as system:
            parent = system.spawn(Probe, "parent")
            child = await parent.ask(lambda actor: actor.spawn(Probe, "child"))
            await parent.ask(lambda actor: actor.spawn(Slow, "slow"))
            stopping = asyncio.create_task(parent.stop())
            await asyncio.sleep(1)
            with pytest.raises(Died):
                await child.ask(lambda _: parent.ask("are you there?"))
            await stopping

    testing.run(main)
    assert caplog.messages == []


@pytest.mark.parametrize("cause", [crash, lambda actor: actor.start_job(crash)])
async def test_a_crash_is_logged_as_an_error_in_the_actors_own_context(system, caplog, cause):
    def add_label(record):
        record.label = LABEL.get()
        return True

    ref, _ = spawn_probe(system)
    logging.getLogger("actors").addFilter(add_label)
    ref.tell(lambda actor: LABEL.set("mine"))
    ref.tell(cause)
    await settle()
    logging.getLogger("actors").removeFilter(add_label)
    (record,) = caplog.records
    assert (record.levelname, record.message, record.label) == ("ERROR", "probe crashed", "mine")
    assert "raise Boom" in caplog.text


async def test_a_child_and_a_job_start_with_a_copy_of_the_actors_context(system):
    async def relabel(_actor=None):
        return LABEL.set("changed").old_value

    parent, seen = spawn_probe(system)
    parent.tell(lambda actor: LABEL.set("parent's"))
    parent.tell(lambda actor: actor.start_job(relabel))
    child, _ = await parent.ask(spawn_probe)
    assert await child.ask(relabel) == "parent's" and seen == ["parent's"]
    assert (await parent.ask(lambda actor: LABEL.get()), LABEL.get()) == ("parent's", None)
