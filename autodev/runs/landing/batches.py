"""Which of the waiting cars land. They are checked together, so a slow check runs once."""

from collections.abc import Sequence

from autodev.runs.messages import (
    CarAtGate,
    CarLanded,
    CarReadyToStack,
    CarReturned,
    CarVerdict,
    LandCar,
)
from autodev.runs.repository import CommandSettings, Conflict, Repository


async def try_cars(
    repository: Repository,
    cars: Sequence[LandCar],
    head: str,
    commands: CommandSettings,
    *,
    gated: bool,
    on_a_stack: bool = False,
) -> Sequence[CarVerdict]:
    """Gives a verdict on at least the first car. The others are tried again in the next round."""
    first = cars[0]
    if on_a_stack or first.shelved:  # checked alone, since any stacked car may become the tip
        (verdict,) = await _try_batch(repository, [first], head, commands)
        if isinstance(verdict, CarReturned):
            return [verdict]
        if gated and verdict.commit and not (first.approved or first.shelved):
            return [CarAtGate(first)]
        return [CarReadyToStack(first, head, verdict.commit, verdict.check)]
    if gated and not first.approved:  # checked alone, since the user may deny the others
        (verdict,) = await _try_batch(repository, [first], head, commands)
        return [CarAtGate(first) if isinstance(verdict, CarLanded) and verdict.commit else verdict]
    batch = [car for car in cars if car.approved or not (gated or car.shelved)]
    return await _try_batch(repository, batch, head, commands)


async def _try_batch(
    repository: Repository, cars: Sequence[LandCar], tip: str, commands: CommandSettings
) -> list[CarLanded | CarReturned]:
    """If the branch passes its check, only cars that keep it passing may land."""
    stack, top = list[tuple[LandCar, str | None]](), tip
    for car in cars:
        merged = await repository.merge(car.car, top)
        if not isinstance(merged, Conflict):
            stack.append((car, merged if merged != top else None))
            top = merged
        elif not stack:
            return [CarReturned(car, conflicts=merged.files)]
        # Otherwise the clash may be with a car that will not land, so this one waits.
    check = await repository.check(top, commands)
    if check and not check.passed:
        if len(stack) > 1:  # on a failing branch too: one car may mend what another breaks
            front_half = [car for car, _ in stack[: len(stack) // 2]]
            return await _try_batch(repository, front_half, tip, commands)
        before = await repository.check(tip, commands)
        if before and before.passed:
            return [CarReturned(cars[0], check=check)]
    return [CarLanded(car, commit, top, check) for car, commit in stack]
