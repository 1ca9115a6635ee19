"""Which of the waiting cars land. They are checked together, so a slow check is paid once."""

from collections.abc import Sequence

from autodev.runs.messages import AtGate, Land, Landed, Returned
from autodev.runs.repository import Conflict, Repository, Tooling

Verdict = Landed | Returned | AtGate


async def try_cars(
    repository: Repository, cars: Sequence[Land], tip: str, tooling: Tooling, *, gated: bool
) -> list[Verdict]:
    """Settles at least the first car. The others wait for another round, on the tip it leaves."""
    first = cars[0]
    if gated and not first.approved:  # alone: the user may deny what it would be checked with
        (verdict,) = await _try_batch(repository, [first], tip, tooling)
        return [AtGate(first) if isinstance(verdict, Landed) and verdict.commit else verdict]
    batch = [car for car in cars if car.approved or not gated]
    return await _try_batch(repository, batch, tip, tooling)


async def _try_batch(
    repository: Repository, cars: Sequence[Land], tip: str, tooling: Tooling
) -> list[Verdict]:
    """A branch that passes its check takes only cars with which it still does."""
    stack, top = list[tuple[Land, str | None]](), tip
    for car in cars:
        merged = await repository.merge(car.car, top)
        if not isinstance(merged, Conflict):
            stack.append((car, merged if merged != top else None))
            top = merged
        elif not stack:
            return [Returned(car, conflicts=merged.files)]
        # Otherwise the clash may be with a car that will not land, so this one waits.
    check = await repository.check(top, tooling)
    if check and not check.passed:
        if len(stack) > 1:  # on a failing branch too: one car may mend what another breaks
            front_half = [car for car, _ in stack[: len(stack) // 2]]
            return await _try_batch(repository, front_half, tip, tooling)
        before = await repository.check(tip, tooling)
        if before and before.passed:
            return [Returned(cars[0], check=check)]
    return [Landed(car, commit, top, check) for car, commit in stack]
