"""What a run has decided about a worktree reaches it only while no agent is there."""

from autodev.runs.repository import Worktrees
from autodev.runs.state import RunState


async def sync_worktree(seats: Worktrees, run: RunState, name: str) -> None:
    seat, member = run.seat(name), run.members[name]
    if member.restore:
        await seats.restore(seat, *member.restore)
    for handback in member.handbacks:
        await seats.hand_back(seat, handback, member.landed)
