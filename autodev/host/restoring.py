"""Listing a run's checkpoints, and taking it back to one."""

from attrs import evolve

from actors import Ref
from autodev import events
from autodev.config.team import AUDITOR
from autodev.errors import AutoDevError, BadInput
from autodev.host.commands import Checkpoint
from autodev.host.history import History
from autodev.runs.landing.state import StackedCar
from autodev.runs.landing.worktrees import sync_worktree
from autodev.runs.messages import RestoreCheckpoint
from autodev.runs.repository import Repository
from autodev.runs.state import RunState
from autodev.text import some


async def checkpoints(history: History, run: str) -> list[Checkpoint]:
    return [
        Checkpoint(at=event.at, **event.fields)
        async for event in history.events(run, 0, follow=False)
        if isinstance(event.data, events.CheckpointSaved)
    ]


async def find_checkpoint(history: History, run: str, number: int) -> Checkpoint:
    for checkpoint in await checkpoints(history, run):
        if checkpoint.number == number:
            return checkpoint
    raise BadInput(f"Run {run} has no checkpoint {number}; `autodev checkpoint` lists them.")


async def restore(
    history: History,
    actor: Ref[RestoreCheckpoint],
    repository: Repository,
    run: RunState,
    to: Checkpoint,
) -> int:
    """The run is at rest. Nothing is changed on disk until the run has stored the restore."""
    await _sync_worktrees(repository, run)
    present = {
        name: await _save(repository, run, name) for name in run.team.members if name != AUDITOR
    }
    tip = await repository.rewind(run.landing.tip, to.tip, f"Restore checkpoint {to.number}")
    order = RestoreCheckpoint(
        number=to.number,
        from_head=run.landing.head,
        present=present,
        to_tip=tip,
        work=to.work,
        stack=await _restack(repository, to, tip),
        handbacks=to.handbacks,
    )
    saved = await actor.ask(order)
    await _sync_worktrees(repository, await history.run(run.id))
    return saved


async def _restack(repository: Repository, to: Checkpoint, top: str) -> tuple[StackedCar, ...]:
    """The user decides on each car anew."""
    stack = []
    for car in (StackedCar(**saved) for saved in to.stack):
        top = await repository.restack(car.commit, top)
        stack.append(evolve(car, commit=top, approved=False))
    return tuple(stack)


async def _save(repository: Repository, run: RunState, name: str) -> str | None:
    """A monitor, or the user, may have changed the files since the last turn."""
    seat, landed = run.worktree(name), run.landing.of(name).landed
    if not await repository.holds_work(seat, run.landing.head, landed):
        return None
    work = await repository.capture(seat, run.landing.head, "Work in hand", landed)
    if withheld := await repository.withheld(seat):
        raise AutoDevError(
            f"Nothing was restored, because no checkpoint can keep {some(withheld)} of {name}'s "
            "while it holds a secret; have the secret taken out first."
        )
    return work


async def _sync_worktrees(repository: Repository, run: RunState) -> None:
    for name in run.team.members:
        await sync_worktree(repository, run, name)
