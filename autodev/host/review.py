"""Looking at a run's work, taking it in, and clearing up after it."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import assert_never

from autodev.config.team import AUDITOR
from autodev.errors import BadInput
from autodev.host import commands as c
from autodev.runs.landing.worktrees import sync_worktree
from autodev.runs.repository import Review
from autodev.runs.state import RunState

OpenReview = Callable[[Path, Path], Review]
"""From a project and a run's folder."""


async def review(
    open_review: OpenReview,
    run: RunState,
    command: c.Diff | c.Apply | c.ApplyToBranch | c.ListUnlanded,
) -> object:
    clone = open_review(Path(run.project), Path(run.folder))
    match command:
        case c.Diff(car=str(car)):
            in_hand = (work.car for work in run.landing.work.values())
            if car not in (*in_hand, *(stacked.car for stacked in run.landing.stack)):
                raise BadInput("That car is no longer waiting.")
            return await clone.diff(f"{car}^", car)
        case c.Diff():
            return await clone.diff(run.landing.base, run.landing.tip)
        case c.Apply():
            return await clone.apply(run.landing.base, run.landing.tip)
        case c.ApplyToBranch(branch=branch):
            return await clone.replay(run.landing.base, run.landing.tip, branch)
        case c.ListUnlanded():
            await _leave_work_in_worktrees(clone, run)
            return await _unlanded(clone, run)
        case _:
            assert_never(command)


async def clean(open_review: OpenReview, runs: Iterable[RunState], *, force: bool) -> c.CleanResult:
    removed, kept = 0, list[str]()
    for run in runs:
        if run.finished:
            clone = open_review(Path(run.project), Path(run.folder))
            await _leave_work_in_worktrees(clone, run)
            keep = {} if force else await _unlanded(clone, run)
            removed += await clone.remove_worktrees(tuple(keep))
            kept += keep.values()
    return c.CleanResult(removed, tuple(kept))


async def _leave_work_in_worktrees(clone: Review, run: RunState) -> None:
    """A finished run has no next turn to fetch what was handed back."""
    for name, work in run.landing.work.items():
        if run.finished and work.handbacks:
            await sync_worktree(clone, run, name)


async def _unlanded(clone: Review, run: RunState) -> dict[str, str]:
    landed = {name: run.landing.of(name).landed for name in run.team.members if name != AUDITOR}
    return {
        name: str(path) for name, path in (await clone.unlanded(run.landing.head, landed)).items()
    }
