import asyncio
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors import Shelve, System, testing
from tests.actors.probe import crash, elapsed_s, set_policy, shelved, spawn_probe


def tell_after(delay_s, message):
    return lambda actor: actor.tell_after(delay_s, message)


def tell_at(delay_s, message):
    return lambda actor: actor.tell_at(actor.now() + timedelta(seconds=delay_s), message)


def note_the_time(actor):
    actor.seen.append(elapsed_s())


either_timer = pytest.mark.parametrize("timer", [tell_after, tell_at])


@pytest.mark.parametrize(
    ("timer", "suspended_s", "fires_s"),
    [(tell_after, 7200, 3600), (tell_at, 0, 3600), (tell_at, 1000, 2600), (tell_at, 7200, 30)],
)
async def test_only_the_wall_clock_counts_time_suspended(system, timer, suspended_s, fires_s):
    ref, seen = spawn_probe(system)
    await ref.ask(timer(3600, note_the_time))
    testing.suspend(suspended_s)
    await asyncio.sleep(4000)
    assert seen == [fires_s]


@either_timer
@pytest.mark.parametrize("delay_s", [1, 9], ids=["message queued", "still pending"])
async def test_a_cancelled_timer_delivers_nothing(system, dead_letters, timer, delay_s):
    async def set_and_cancel(actor):
        handle = timer(delay_s, "due")(actor)
        await asyncio.sleep(5)
        handle.cancel()

    ref, seen = spawn_probe(system)
    ref.tell(set_and_cancel)
    await asyncio.sleep(60)
    assert seen == dead_letters == []


async def test_cancelling_a_timer_takes_its_message_off_the_shelf(system):
    ref, _ = spawn_probe(system, capacity=1)
    await ref.ask(set_policy({"due": Shelve(), "next": Shelve()}))
    handle = await ref.ask(tell_after(1, "due"))
    await asyncio.sleep(2)
    assert await ref.ask(shelved) == ("due",)
    handle.cancel()
    assert await ref.ask(shelved) == ()
    assert await ref.ask(lambda actor: actor.mailbox.unshelve(bool)) is None
    await ref.ask(tell_after(1, "next"))
    await asyncio.sleep(2)
    assert await ref.ask(shelved) == ("next",)


@either_timer
async def test_a_timer_ends_with_the_life_that_set_it(system, timer):
    ref, seen = spawn_probe(system)
    ref.tell(timer(5, "due"))
    ref.tell(crash)
    await asyncio.sleep(60)
    assert seen == []


async def test_a_timer_gets_into_a_full_mailbox(system):
    ref, seen = spawn_probe(system, capacity=1)
    await ref.ask(tell_after(2, "due"))
    ref.tell(lambda _: asyncio.sleep(5))
    await asyncio.sleep(1)
    ref.tell("filler")
    await asyncio.sleep(60)
    assert seen == ["filler", "due"]


async def test_a_time_without_a_zone_harms_no_other_timer(system):
    ref, seen = spawn_probe(system)
    actor = await ref.ask(lambda actor: actor)
    with pytest.raises(ValueError, match="no time zone"):
        actor.tell_at(actor.now().replace(tzinfo=None), "naive")
    ref.tell(tell_at(5, "due"))
    await asyncio.sleep(60)
    assert seen == ["due"]


TIMERS = st.tuples(st.sampled_from([tell_after, tell_at]), st.integers(-5, 200), st.booleans())


@given(st.lists(TIMERS, max_size=12))
def test_each_timer_that_is_not_cancelled_rings_once_and_on_time(timers):
    def set_all(actor):
        for number, (timer, delay_s, cancelled) in enumerate(timers):
            handle = timer(delay_s, lambda a, n=number: a.seen.append((n, elapsed_s())))(actor)
            if cancelled:
                handle.cancel()

    async def main():
        async with System(clock=testing.now) as system:
            ref, seen = spawn_probe(system)
            ref.tell(set_all)
            await asyncio.sleep(300)
            return seen

    assert sorted(testing.run(main)) == [
        (number, max(delay_s, 0))
        for number, (_, delay_s, cancelled) in enumerate(timers)
        if not cancelled
    ]
