import logging

import pytest

from autodev import AutoDev, Provider


class Crashing(Provider):
    async def run(self, turn):
        raise ZeroDivisionError("a bug")


@pytest.mark.anyio
async def test_a_crash_is_an_error_that_says_where_it_happened(env, project, caplog):
    async with AutoDev.open(env["AUTODEV_HOME"], providers={"mine": Crashing()}) as dev:
        run = await dev.start(project, "Work", team=[{"name": "dev", "provider": "mine"}])
        await anext(event async for event in run.events() if event.event == "turn.ended")
    record = next(record for record in caplog.records if record.name == "autodev")
    assert record.levelno == logging.ERROR
    for part in (f"project={str(project)!r}", "run='r1'", "actor='r1/team/dev'", "turn=1"):
        assert part in record.message
    assert "\nTraceback (most recent call last):\n" in record.message
    assert record.message.rstrip().endswith("ZeroDivisionError: a bug")
