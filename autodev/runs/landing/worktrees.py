"""Restores and handbacks are stored first, and reach a worktree only while no agent is there."""

from autodev.runs.repository import Repository
from autodev.runs.state import RunState


async def sync_worktree(repository: Repository, run: RunState, name: str) -> None:
    worktree, work = run.worktree(name), run.landing.of(name)
    if work.restore:
        await repository.restore(worktree, *work.restore)
    for handback in work.handbacks:
        await repository.hand_back(worktree, handback, work.landed)
