"""Listing a run's checkpoints, and taking it back to one."""

from actors import Ref
from autodev.config.team import AUDITOR
from autodev.errors import BadInput
from autodev.host.commands import Checkpoint
from autodev.host.records import Records
from autodev.runs.messages import Restore
from autodev.runs.repository import Repository
from autodev.runs.state import RunState


async def checkpoints(records: Records, run: str) -> list[Checkpoint]:
    return [
        Checkpoint(at=event.at, **event.fields)
        async for event in records.events(run, 0, follow=False)
        if event.event == "checkpoint.saved"
    ]


async def find_checkpoint(records: Records, run: str, number: int) -> Checkpoint:
    for checkpoint in await checkpoints(records, run):
        if checkpoint.number == number:
            return checkpoint
    raise BadInput(f"Run {run} has no checkpoint {number}; `autodev checkpoint` lists them.")


async def restore(
    records: Records, actor: Ref[Restore], repository: Repository, run: RunState, to: Checkpoint
) -> int:
    """The run is at rest. Nothing is changed on disk until the run has stored the restore."""
    await _bring_worktrees_into_line(repository, run)
    present = {
        name: await repository.capture(run.seat(name), run.tip, "Work in hand")
        for name, member in run.members.items()
        if name != AUDITOR and (member.work or member.cut_short)
    }
    tip = await repository.rewind(run.tip, to.tip, f"Restore checkpoint {to.number}")
    order = Restore(number=to.number, from_tip=run.tip, present=present, to_tip=tip, work=to.work)
    saved = await actor.ask(order)
    await _bring_worktrees_into_line(repository, await records.run(run.id))
    return saved


async def _bring_worktrees_into_line(repository: Repository, run: RunState) -> None:
    for name, member in run.members.items():
        if member.restore:
            await repository.restore(run.seat(name), *member.restore)
