"""Bringing a secret to every worktree, and keeping it there."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from autodev.errors import BadInput
from autodev.git import disk, envfile
from autodev.git.clone import TRAIN, Clone
from autodev.git.destinations import normal_form
from autodev.git.secrets import Drop
from autodev.git.worktree import GitWorktree, worktrees_of


def drop_secret(clone: Clone, destination: str, key: str, value: str) -> None:
    """The record comes first, so no capture can meet the file and not know it.

    Then comes the train, from which a worktree that is missed, as by a crash, is supplied.
    """
    envfile.vet(key, value)
    drop, train = Drop(normal_form(destination), key), GitWorktree(clone, TRAIN)
    with train.lock():
        train.secrets.record(drop)
        placed = train.receive({drop: value})
    for bench in worktrees_of(clone):
        with bench.lock():
            if bench != train and disk.is_folder(bench.path):
                placed |= bench.receive({drop: value})
    if not placed:
        raise BadInput(
            f"destination: a link or a folder is in the way of '{drop.destination}' in every "
            "worktree; remove it and answer again."
        )


@asynccontextmanager
async def guarding_secrets(bench: GitWorktree) -> AsyncIterator[None]:
    """Put back what a command overwrites, as `cp .env.example .env` does."""

    def note() -> tuple[int, dict[Drop, str]]:
        with bench.lock():
            return len(bench.secrets.drops()), bench.secrets.current()

    def put_back() -> None:
        with bench.lock():
            replaced = bench.secrets.drops()[known:]
            bench.receive({drop: value for drop, value in values.items() if drop not in replaced})

    known, values = await disk.off_loop(note)
    try:
        yield
    finally:
        if values:
            with anyio.CancelScope(shield=True):
                await disk.off_loop(put_back)
