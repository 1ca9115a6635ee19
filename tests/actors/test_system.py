"""The `async with` block is a good guest. These run on the real loop."""

import asyncio

import anyio
import pytest

from actors import System
from tests.actors.probe import Boom, Probe, hang

pytestmark = pytest.mark.anyio


class Family:
    """A parent and a child, each with a job, whose clean-up waits for `may_stop`."""

    def __init__(self):
        self.ready, self.stopping, self.may_stop = (asyncio.Event() for _ in range(3))
        self.may_stop.set()
        self.stopped = []
        self._tasks_before = asyncio.all_tasks()

    async def live(self, body):
        family = self

        class Member(Probe):
            async def started(self):
                self.start_job(hang)

            async def stopped(self):
                family.stopping.set()
                await asyncio.sleep(0)
                await family.may_stop.wait()
                family.stopped.append(self.mailbox.name)

        async with System() as system:
            parent = system.spawn(Member, "parent")
            child = await parent.ask(lambda actor: actor.spawn(Member, "child"))
            await child.ask("ready?")
            self.ready.set()
            await body()

    def assert_gone(self):
        assert self.stopped == ["parent/child", "parent"]
        assert asyncio.all_tasks() <= self._tasks_before


async def test_the_exception_of_the_body_comes_out_unwrapped():
    async def body():
        raise Boom

    family = Family()
    with pytest.raises(Boom):
        await family.live(body)
    family.assert_gone()


async def test_a_native_cancellation_leaves_no_task():
    family = Family()
    task = asyncio.create_task(family.live(hang))
    await family.ready.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    family.assert_gone()


async def test_a_native_cancellation_during_clean_up_waits_for_it():
    family = Family()
    family.may_stop.clear()
    task = asyncio.create_task(family.live(lambda: asyncio.sleep(0)))
    await family.stopping.wait()
    task.cancel()
    family.may_stop.set()
    with pytest.raises(asyncio.CancelledError):
        await task
    family.assert_gone()


async def test_a_cancelled_anyio_scope_leaves_no_task():
    async def body():
        scope.cancel()
        await hang()

    family = Family()
    with anyio.CancelScope() as scope:
        await family.live(body)
    assert scope.cancelled_caught
    family.assert_gone()


async def test_what_clean_up_starts_is_ended_too():
    class Restless(Probe):
        async def stopped(self):
            self.spawn(Probe, "posthumous")
            self.start_job(hang)

    before = asyncio.all_tasks()
    async with System() as system:
        await system.spawn(Restless, "restless").ask("ready?")
    assert asyncio.all_tasks() <= before


async def test_nothing_is_spawned_after_the_block():
    async with System() as system:
        pass
    with pytest.raises(RuntimeError, match="has ended"):
        system.spawn(Probe, "late")
