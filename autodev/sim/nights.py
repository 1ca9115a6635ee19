"""The ways to run a night: as it is written, or drawn from a seed and checked throughout."""

import os
from collections.abc import Callable, Coroutine, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import anyio

from actors import testing
from autodev.sim.draw import draw_scenario
from autodev.sim.observer import Observer
from autodev.sim.parsing import parse_scenario
from autodev.sim.reading import read_scenario
from autodev.sim.referee import Referee
from autodev.sim.result import Night, Violation
from autodev.sim.scenario import Action, Scenario
from autodev.sim.world import SETTLE_S, World

PathLike = str | os.PathLike[str]

RECOVERY_MIN = 4 * 60
"""Long enough for a hung turn's timeout, the hourly tries of two limits, and the work itself."""
_NO_CAPS = {"maxSpendUsd": 1e9, "maxIterations": 10**9, "maxRuntimeMin": 1e9, "turnTimeoutMin": 120}


def simulate(
    scenario: Mapping[str, Any] | PathLike,
    *,
    seed: int = 0,
    project: PathLike | None = None,
    check: bool = False,
) -> Night:
    """Play a scenario, given as a file or as its JSON. Call it outside any event loop.

    `project` supplies the team and the settings that the scenario leaves out. With `check`, a
    broken invariant raises `Violation`.
    """
    read = read_scenario(scenario, Path(project) if project else None)
    return _run(read, seed, lambda: _checked(read, drawn=False) if check else _unchecked(read))


def random_night(seed: int) -> Night:
    """Play random faults, then end them and require the run to complete. Raises `Violation`."""
    drawn = parse_scenario(draw_scenario(seed))
    return _run(drawn, seed, lambda: _checked(drawn, drawn=True))


def _run(scenario: Scenario, seed: int, main: Callable[[], Coroutine[Any, Any, Night]]) -> Night:
    start = datetime.combine(testing.START, scenario.starts_at, testing.START.tzinfo)
    return testing.run(main, seed=seed, start=start)


async def _unchecked(scenario: Scenario) -> Night:
    async with World.open(scenario, Observer()) as world:
        await world.play()
        return await world.result()


async def _checked(scenario: Scenario, *, drawn: bool) -> Night:
    referee = Referee()
    with referee.minding_crashes():
        opening = World.open(scenario, referee, interleave=drawn)
        async with opening as world, anyio.create_task_group() as tasks:
            tasks.start_soon(world.keep_checking_idle)
            with referee.scope:
                await world.play()
                if drawn and not await _completes_without_faults(world):
                    referee.record("the faults are healed, and the run does not complete")
                await anyio.sleep(SETTLE_S / 7)  # a turn may end at the very last instant
                world.show_if_calm()
            night = await world.result()
            tasks.cancel_scope.cancel()
    if referee.complaint:
        raise Violation(referee.complaint, night)
    return night


async def _completes_without_faults(world: World) -> bool:
    world.agents.end_faults()
    if world.is_night:
        await world.act(Action(at_min=world.minute, do="auto off"))
    deadline_min = world.minute + RECOVERY_MIN
    while not world.run.finished and world.minute < deadline_min:
        for id, wait in world.run.team.waits.items():
            verb = "approve" if wait.kind in ("gate", "proposal") else "answer"
            await world.act(Action(at_min=world.minute, do=verb, wait=id, text="yes"))
        if world.run.halted and not world.run.finished:  # paused by an earlier fault
            await world.act(Action(at_min=world.minute, do="start", config=_NO_CAPS))
        await anyio.sleep(60)
        await world.until_rest(9)
    return world.run.finished
