"""Running a claim's proofs. This is the train's job, so no handler waits for it."""

from functools import partial
from pathlib import PurePosixPath

import anyio

from autodev.runs.file_kinds import is_build_file, is_test
from autodev.runs.repository import CommandSettings, ProofRun, Repository
from autodev.runs.requirements.state import Proof
from autodev.runs.state import RunState


async def run_proofs(
    repository: Repository, run: RunState, tip: str, commands: CommandSettings
) -> tuple[ProofRun, ...]:
    """All run on the tip first: that decides the claim, and they share one timeout."""
    prove = partial(
        repository.prove, commands=commands, deadline=anyio.current_time() + commands.timeout_s
    )
    proofs = {it.id: it.live_proof for it in run.requirements if it.live_proof}
    after = {
        id: await prove(tip, proof.command, on_tip=True, retry=True) for id, proof in proofs.items()
    }
    runs = []
    for id, proof in proofs.items():
        before = None
        if after[id].passed:
            old = await repository.overlay(run.landing.base, tip, partial(_is_needed, proof))
            # One failure of a flaky proof would show nothing.
            before = await prove(old, proof.command, on_tip=False, retry=after[id].flaky)
        runs.append(ProofRun(id, after[id], before))
    return tuple(runs)


def _is_needed(proof: Proof, path: str) -> bool:
    """Whether the proof takes this changed file with it to the snapshot."""
    listed = any(PurePosixPath(path).is_relative_to(name) for name in proof.files)
    return (listed or is_test(path)) and not is_build_file(path)
