import asyncio
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import anyio
import pytest

from actors import System, testing
from tests.actors.probe import Probe, elapsed_s, hang

CANCEL_TASK_GROUPS = """
import sys
import anyio
from actors import testing

async def member(name):
    try:
        await anyio.sleep_forever()
    finally:
        print(name, end=" ")

async def team(letter):
    async with anyio.create_task_group() as group:
        for number in range(8):
            group.start_soon(member, f"{letter}{number}")

async def main():
    async with anyio.create_task_group() as group:
        for letter in "abc":
            group.start_soon(team, letter)
        await anyio.sleep(1)
        group.cancel_scope.cancel()

ballast = [bytes(size) for size in range(int(sys.argv[2]))]  # moves the tasks in memory
testing.run(main, seed=int(sys.argv[1]))
"""


def test_the_wall_clock_counts_time_awake_and_time_suspended():
    start = datetime(2031, 5, 1, tzinfo=UTC)

    async def main():
        await asyncio.sleep(86_400)
        testing.suspend(3600)
        return elapsed_s(), testing.now()

    assert testing.run(main, start=start) == (86_400, start + timedelta(hours=25))


def test_a_task_that_polls_does_not_stop_the_clock():
    async def main():
        sleeper = asyncio.create_task(asyncio.sleep(1))
        while not sleeper.done():
            await asyncio.sleep(0)
        return anyio.current_time()

    assert testing.run(main) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("wait", "options", "why"),
    [
        (lambda: asyncio.Event().wait(), {}, "no timer is set"),
        (lambda: asyncio.sleep(101), {"horizon_s": 100}, "within 100 virtual seconds"),
        (hang, {}, "not finished within"),
    ],
    ids=["deadlock", "horizon", "endless sleep"],
)
def test_a_run_that_cannot_finish_is_stuck_and_still_cleans_up(wait, options, why):
    stopped = []

    class Tidy(Probe):
        async def stopped(self):
            await asyncio.sleep(5)
            stopped.append(True)

    async def main():
        async with System() as system:
            system.spawn(Tidy, "tidy")
            await wait()

    with pytest.raises(testing.Stuck, match=why):
        testing.run(main, **options)
    assert stopped


def test_a_seed_repeats_the_order_of_cancellation_in_another_process(env):
    def order(seed, ballast):
        command = [sys.executable, "-c", CANCEL_TASK_GROUPS, str(seed), str(ballast)]
        return subprocess.check_output(command, env=env, text=True, timeout=60).split()

    first, again, other = order(1, 0), order(1, 777), order(2, 0)
    assert len(set(first)) == 24
    assert first == again != other
