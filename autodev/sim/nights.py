"""The ways to run a night: as it is written, or drawn from a seed and checked throughout."""

import os
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import anyio

from actors import testing
from autodev.config.files import read_object
from autodev.config.team_files import blaming
from autodev.errors import BadInput
from autodev.sim.draw import draw_scenario
from autodev.sim.observer import Observer
from autodev.sim.referee import Referee
from autodev.sim.result import Night
from autodev.sim.scenario import Action, Scenario, parse_scenario
from autodev.sim.world import World

Written = Mapping[str, Any] | str | os.PathLike[str]

HEALED_WITHIN_MIN = 4 * 60
"""A hung turn's timeout, the hourly tries of two limits on one engine, and the work itself."""
_NO_CAPS = {"maxSpendUsd": 1e9, "maxIterations": 10**9, "maxRuntimeMin": 1e9, "turnTimeoutMin": 120}


def simulate(scenario: Written, *, seed: int = 0, check: bool = False) -> Night:
    """Play a scenario, given as a file or as its JSON. Call it outside any event loop.

    With `check`, a broken invariant raises `Violation`.
    """
    return _run(_read(scenario), seed, Referee() if check else None, _play)


def random_night(seed: int) -> Night:
    """Faults first; then they are healed, and the run has to complete. Raises `Violation`."""
    return _run(parse_scenario(draw_scenario(seed)), seed, Referee(), _play_and_heal)


def read_written(path: str | os.PathLike[str]) -> dict[str, Any]:
    if not Path(path).is_file():
        raise BadInput(f"There is no scenario file {os.fspath(path)}.")
    with blaming(Path(path)):
        return read_object(Path(path))


def _read(scenario: Written) -> Scenario:
    if isinstance(scenario, Mapping):
        with blaming("the scenario"):
            return parse_scenario(scenario)
    with blaming(Path(scenario)):
        return parse_scenario(read_written(scenario))


def _run(
    scenario: Scenario,
    seed: int,
    referee: Referee | None,
    plot: Callable[[World], Awaitable[str | None]],
) -> Night:
    async def unchecked() -> Night:
        async with World.open(scenario, Observer()) as world:
            await plot(world)
            return await world.result()

    async def checked() -> Night:
        assert referee
        with referee.minding_crashes():
            async with World.open(scenario, referee) as world, anyio.create_task_group() as tasks:
                tasks.start_soon(world.watch_for_calm)
                if complaint := await plot(world):
                    referee.complain(complaint)
                referee.calm(world.run, world.agents.repository)
                night = await world.result()
                tasks.cancel_scope.cancel()
        referee.verdict()
        return night

    start = datetime.combine(testing.START, scenario.starts_at, testing.START.tzinfo)
    return testing.run(checked if referee else unchecked, seed=seed, start=start)


async def _play(world: World) -> None:
    await world.play()


async def _play_and_heal(world: World) -> str | None:
    await world.play()
    world.agents.heal()
    world.store.spare_host()
    deadline_min = world.minute + HEALED_WITHIN_MIN
    # What went wrong before may still pause the run, once for each participant and the caps.
    for _ in range(len(world.run.members) + 2):
        if world.run.at_rest and not world.run.finished:
            await world.act(Action(at_min=world.minute, do="start", config=_NO_CAPS))
        await world.until_rest(deadline_min - world.minute)
    return None if world.run.finished else "the faults were healed, and the run did not complete"
