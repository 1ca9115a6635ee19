import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors import Deliver, Died, Reject, Rejected, Shelve, System, testing
from tests.actors.probe import Probe, crash, set_policy, settle, shelved, spawn_probe

SHELVE_ABC = set_policy(dict.fromkeys("abc", Shelve()))
DELIVER_ALL = set_policy({})


async def tell_all(ref, *messages):
    for message in messages:
        ref.tell(message)
    await settle()


async def test_a_message_queued_behind_a_change_of_policy_meets_the_new_one(system):
    ref, seen = spawn_probe(system)
    await tell_all(ref, "a", SHELVE_ABC, "b", "x")
    assert (seen, await ref.ask(shelved)) == (["a", "x"], ("b",))


async def test_the_shelf_is_offered_again_oldest_first_and_ahead_of_newer_messages(system):
    ref, seen = spawn_probe(system)
    await tell_all(ref, SHELVE_ABC, "c", "a", "b", DELIVER_ALL, "x")
    assert seen == ["c", "a", "b", "x"]


async def test_a_shelved_question_is_answered_when_it_is_delivered(system):
    ref, _ = spawn_probe(system)
    ref.tell(SHELVE_ABC)
    ask = asyncio.create_task(ref.ask("a"))
    await settle()
    assert not ask.done()
    ref.tell(DELIVER_ALL)
    assert await ask == "a"


async def test_the_owner_hears_of_a_shelving_once_and_then_of_a_rejection(system):
    ref, _ = spawn_probe(system)
    await tell_all(ref, SHELVE_ABC, "a", SHELVE_ABC, SHELVE_ABC, set_policy({"a": Reject("no")}))
    assert await ref.ask(lambda actor: actor.heard) == [("a", Shelve()), ("a", Reject("no"))]


async def test_the_owner_hears_of_a_rejection_before_the_sender(system):
    stored = []

    class Slow(Probe):
        async def turned_away(self, message, verdict):
            await asyncio.sleep(1)
            stored.append(message)

    ref = system.spawn(Slow, "slow")
    ref.tell(set_policy({"a": Reject("no")}))
    with pytest.raises(Rejected):
        await ref.ask("a")
    assert stored == ["a"]


async def test_unshelve_takes_the_oldest_match_and_answers_its_asker(system):
    ref, seen = spawn_probe(system)
    await tell_all(ref, SHELVE_ABC, "a")
    ask = asyncio.create_task(ref.ask("b"))
    await settle()
    ref.tell("c")
    assert await ref.ask(lambda actor: actor.mailbox.unshelve(lambda m: m > "a", "done")) == "b"
    assert await ref.ask(lambda actor: actor.mailbox.unshelve(lambda m: m == "b")) is None
    assert await ask == "done"
    await tell_all(ref, DELIVER_ALL)
    assert seen == ["a", "c"]


async def test_a_refill_goes_ahead_of_the_shelf_and_is_not_announced(system):
    ref, seen = spawn_probe(system)
    await tell_all(ref, SHELVE_ABC, "c", lambda actor: actor.mailbox.refill("axb"))
    assert (seen, await ref.ask(shelved)) == (["x"], ("a", "b", "c"))
    assert await ref.ask(lambda actor: actor.heard) == [("c", Shelve())]


async def test_a_crash_drops_the_policy_and_offers_the_shelf_to_the_next_instance(system):
    ref, seen = spawn_probe(system)
    await tell_all(ref, SHELVE_ABC, "a", "b", crash, "c")
    assert seen == ["a", "b", "c"]


async def test_a_refill_after_a_crash_does_not_double_the_shelf(system):
    store = ["a", "a"]

    class Durable(Probe):
        async def started(self):
            SHELVE_ABC(self)
            self.mailbox.refill(store)

        async def turned_away(self, message, verdict):
            store.append(message)

    ref = system.spawn(Durable, "durable")
    await tell_all(ref, "b", crash)
    assert await ref.ask(shelved) == ("a", "a", "b")


async def test_a_full_shelf_rejects_the_newcomer_and_tells_the_owner(system):
    ref, _ = spawn_probe(system, capacity=2)
    for message in (SHELVE_ABC, "a", "b"):
        await tell_all(ref, message)
    with pytest.raises(Rejected, match="full"):
        await ref.ask("c")
    assert await ref.ask(shelved) == ("a", "b")
    assert await ref.ask(lambda actor: actor.heard[-1]) == ("c", Reject("the mailbox is full"))


async def test_a_stop_turns_the_shelf_into_dead_letters(system, dead_letters):
    ref, _ = spawn_probe(system)
    await tell_all(ref, SHELVE_ABC, "a", "b")
    await ref.stop()
    assert [letter.message for letter in dead_letters] == ["a", "b"]


@pytest.mark.parametrize("policy", [crash, lambda _: None], ids=["raises", "gives no verdict"])
async def test_a_broken_policy_is_a_crash(system, policy):
    ref, _ = spawn_probe(system)
    ref.tell(lambda actor: actor.mailbox.set_policy(policy))
    with pytest.raises(Died, match="crashed"):
        await ref.ask("a")


KINDS = 3
VERDICTS = st.tuples(*[st.sampled_from([Deliver(), Reject("no"), Shelve()])] * KINDS)


def model(steps):
    """Where each message ends up. A step is a message, or a policy as a verdict for each kind."""
    fates = {Deliver: [], Reject: [], Shelve: []}
    verdicts = (Deliver(),) * KINDS
    for step in steps:
        offered = [step]
        if isinstance(step, tuple):
            verdicts, offered, fates[Shelve] = step, fates[Shelve], []
        for message in offered:
            fates[type(verdicts[message % KINDS])].append(message)
    return fates


@given(st.lists(st.tuples(st.integers(0, KINDS - 1) | VERDICTS, st.booleans()), min_size=10))
def test_no_change_of_policy_loses_doubles_or_reorders_a_message(script):
    steps = [
        step if isinstance(step, tuple) else number * KINDS + step
        for number, (step, _) in enumerate(script)
    ]

    def as_message(step):
        if isinstance(step, tuple):
            return set_policy({m: step[m % KINDS] for m in steps if isinstance(m, int)})
        return step

    async def main():
        dead = []
        async with System(on_dead_letter=lambda letter: dead.append(letter.message)) as system:
            ref, seen = spawn_probe(system)
            for step, (_, pause) in zip(steps, script, strict=True):
                ref.tell(as_message(step))
                if pause:
                    await settle()
            shelf = await ref.ask(shelved)
            return {Deliver: seen, Reject: dead.copy(), Shelve: list(shelf)}

    assert testing.run(main) == model(steps)
