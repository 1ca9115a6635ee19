import asyncio

import anyio
import pytest

from tests.actors.probe import crash, elapsed_s, hang, settle, spawn_probe


def start_job(work):
    return lambda actor: actor.start_job(work)


async def test_a_job_runs_beside_the_handlers_and_its_result_is_a_message(system):
    ref, seen = spawn_probe(system)
    ref.tell(start_job(lambda: asyncio.sleep(5, "result")))
    ref.tell(start_job(lambda: asyncio.sleep(5, None)))
    await ref.ask("meanwhile")
    assert elapsed_s() == 0
    await asyncio.sleep(6)
    assert seen == ["meanwhile", "result"]


async def test_a_job_that_raises_crashes_the_actor(system, caplog):
    ref, _ = spawn_probe(system)
    ref.tell(start_job(crash))
    await settle()
    assert caplog.messages == ["probe crashed"]


async def test_a_job_cancelled_at_once_never_begins(system):
    ref, _ = spawn_probe(system)
    begun = []

    async def work():
        begun.append(True)

    ref.tell(lambda actor: actor.start_job(work).cancel())
    await settle()
    assert not begun


@pytest.mark.parametrize("takes_s", [1, 9], ids=["result queued", "still running"])
async def test_a_cancelled_job_delivers_nothing(system, dead_letters, takes_s):
    async def start_and_cancel(actor):
        job = actor.start_job(lambda: asyncio.sleep(takes_s, "result"))
        await asyncio.sleep(5)
        job.cancel()

    ref, seen = spawn_probe(system)
    ref.tell(start_and_cancel)
    await asyncio.sleep(60)
    assert seen == dead_letters == []


async def test_a_job_has_ended_before_the_next_life_begins(system):
    ref, seen = spawn_probe(system)

    async def work():
        try:
            await hang()
        finally:
            with anyio.CancelScope(shield=True):
                await asyncio.sleep(3)
                seen.append("job ended")

    await ref.ask(start_job(work))
    ref.tell(crash)
    await ref.ask("restarted")
    assert seen == ["job ended", "restarted"]


async def test_a_job_that_will_not_end_is_forced_to(system):
    async def work():
        with anyio.CancelScope(shield=True):
            await hang()

    ref, _ = spawn_probe(system)
    await ref.ask(start_job(work))
    await ref.stop()
    assert (elapsed_s(), len(asyncio.all_tasks())) == (30, 1)
