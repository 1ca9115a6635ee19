import asyncio

import pytest

from actors import DeadLetter, Died, Reject, Rejected, System, Unanswered, testing
from tests.actors.probe import (
    Probe,
    Refused,
    crash,
    elapsed_s,
    hang,
    refuse,
    set_policy,
    settle,
    spawn_probe,
)


async def test_tells_and_asks_arrive_in_the_order_sent(system):
    ref, seen = spawn_probe(system)
    for number in range(200):
        ref.tell(number)
    assert await ref.ask(200) == 200
    assert seen == list(range(201))


async def test_a_handler_finishes_before_the_next_begins(system):
    ref, _ = spawn_probe(system)
    ref.tell(lambda _: asyncio.sleep(5))
    assert await ref.ask(lambda _: elapsed_s()) == 5


async def test_a_busy_actor_lets_others_run(system):
    busy, backlog = spawn_probe(system)
    other, _ = spawn_probe(system)
    for number in range(1000):
        busy.tell(number)
    assert await other.ask(lambda _: len(backlog)) < 1000


async def test_a_rejected_ask_fails_at_once_with_the_reason(system):
    ref, seen = spawn_probe(system)
    ref.tell(set_policy({"turn": Reject(429)}))
    with pytest.raises(Rejected) as caught:
        await ref.ask("turn")
    assert (caught.value.why, seen, elapsed_s()) == (429, [], 0)


async def test_an_ask_to_a_full_mailbox_fails_at_once_and_a_retry_gets_in(system):
    ref, seen = spawn_probe(system, capacity=1)
    ref.tell("first")
    with pytest.raises(Rejected, match="full"):
        await ref.ask("second")
    await ref.ask("third")
    assert (seen, elapsed_s()) == (["first", "third"], 0)


async def test_an_ask_that_crashes_the_actor_fails_at_once(system):
    ref, _ = spawn_probe(system)
    with pytest.raises(Died, match="probe crashed: Boom"):
        await ref.ask(crash)
    assert elapsed_s() == 0


async def test_a_stop_fails_every_ask_without_waiting_for_the_clean_up(system):
    class Slow(Probe):
        async def stopped(self):
            await asyncio.sleep(10)

    ref = system.spawn(Slow, "slow")
    asks = asyncio.gather(ref.ask(hang), ref.ask("queued"), return_exceptions=True)
    await settle()
    stop = asyncio.create_task(ref.stop())
    assert [type(outcome) for outcome in await asks] == [Died, Died]
    with pytest.raises(Died, match="slow has stopped"):
        await ref.ask("late")
    assert elapsed_s() == 0
    await stop


async def test_each_ask_fails_at_its_own_deadline(system):
    ref, _ = spawn_probe(system)

    async def give_up(**options):
        with pytest.raises(Unanswered):
            await ref.ask(hang, **options)
        return elapsed_s()

    times = await asyncio.gather(give_up(), give_up(timeout_s=2), give_up(timeout_s=90))
    assert times == [30, 2, 90]


async def test_a_question_past_its_deadline_is_still_handled(system):
    ref, seen = spawn_probe(system)
    ref.tell(lambda _: asyncio.sleep(5))
    with pytest.raises(Unanswered):
        await ref.ask("late", timeout_s=1)
    await ref.ask("next")
    assert seen == ["late", "next"]


async def test_a_refusal_reaches_the_asker_and_the_actor_lives_on(system):
    ref, _ = spawn_probe(system)
    before = await ref.ask(lambda actor: actor)
    with pytest.raises(Refused):
        await ref.ask(refuse)
    assert await ref.ask(lambda actor: actor) is before


async def test_refusing_a_told_message_is_a_crash(system):
    ref, _ = spawn_probe(system)
    before = await ref.ask(lambda actor: actor)
    ref.tell(refuse)
    assert await ref.ask(lambda actor: actor) is not before


async def test_reply_later_frees_the_actor_and_only_the_first_answer_counts(system):
    ref, _ = spawn_probe(system)
    replies = []
    ask = asyncio.create_task(ref.ask(lambda actor: replies.append(actor.reply_later())))
    await settle()
    assert await ref.ask("meanwhile") == "meanwhile"
    assert not ask.done()
    replies[0].send("first")
    replies[0].fail(Refused())
    assert await ask == "first"


async def test_reply_later_gives_one_reply_for_one_message(system):
    ref, _ = spawn_probe(system)

    def take_twice(actor):
        actor.reply_later()
        actor.reply_later().send("answer")

    assert await ref.ask(take_twice) == "answer"


async def test_a_refusal_after_reply_later_still_reaches_the_asker(system):
    ref, _ = spawn_probe(system)
    with pytest.raises(Refused):
        await ref.ask(lambda actor: refuse(actor.reply_later()))


async def test_a_reply_still_owed_fails_with_the_actor(system):
    ref, _ = spawn_probe(system)
    ask = asyncio.create_task(ref.ask(lambda actor: actor.reply_later()))
    await settle()
    ref.tell(crash)
    with pytest.raises(Died, match="crashed"):
        await ask


async def test_replying_to_a_told_message_is_harmless(system, caplog):
    ref, _ = spawn_probe(system)
    ref.tell(lambda actor: actor.reply_later().fail(Refused()))
    await ref.ask("next")
    await ref.stop()
    assert not caplog.records


async def test_a_told_message_that_is_never_handled_is_a_dead_letter(system, dead_letters):
    ref, _ = spawn_probe(system, capacity=3)
    for message in (set_policy({"rejected": Reject("no")}), "rejected", crash, "overflow"):
        ref.tell(message)
    await settle()
    ref.tell("queued")
    await ref.stop()
    ref.tell("late")
    assert dead_letters == [
        DeadLetter("probe", "overflow", "the mailbox is full"),
        DeadLetter("probe", "rejected", "no"),
        DeadLetter("probe", crash, "probe crashed: Boom()"),
        DeadLetter("probe", "queued", "probe has stopped"),
        DeadLetter("probe", "late", "probe has stopped"),
    ]


async def test_none_is_a_message_like_any_other(system, dead_letters):
    class Stuck(Probe):
        async def receive(self, message):
            await hang()

    ref = system.spawn(Stuck, "stuck")
    ref.tell(None)
    await settle()
    await ref.stop()
    assert dead_letters == [DeadLetter("stuck", None, "stuck has stopped")]


async def test_a_told_message_answered_before_a_crash_is_not_a_dead_letter(system, dead_letters):
    ref, _ = spawn_probe(system)
    ref.tell(lambda actor: crash(actor.reply_later().send("done")))
    ref.tell(crash)
    await settle()
    assert [letter.message for letter in dead_letters] == [crash]


async def test_a_question_is_a_dead_letter_only_if_its_asker_has_left(system, dead_letters):
    ref, _ = spawn_probe(system)
    with pytest.raises(Died):
        await ref.ask(lambda actor: crash(actor.reply_later()))
    with pytest.raises(Unanswered):
        await ref.ask(hang)
    await ref.stop()
    assert [letter.message for letter in dead_letters] == [hang]


def test_a_broken_dead_letter_handler_hurts_neither_sender_nor_clean_up(caplog):
    async def main():
        async with System(on_dead_letter=crash) as system:
            ref, _ = spawn_probe(system, capacity=1)
            ref.tell("queued")
            ref.tell("overflow")

    testing.run(main)
    assert caplog.messages == ["on_dead_letter failed"] * 2
