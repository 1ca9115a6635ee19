"""Bringing a secret to every worktree, and keeping it there."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from autodev.errors import BadInput
from autodev.git import disk, envfile
from autodev.git.clone import TRAIN, Clone
from autodev.git.destinations import normalize
from autodev.git.secrets import SecretLocation
from autodev.git.worktree import GitWorktree, worktrees_of


def drop_secret(clone: Clone, destination: str, key: str, value: str) -> None:
    """The location is recorded first, so that no capture can commit the file unawares.

    The train's worktree is next: any other that is missed, as in a crash, later copies from it.
    """
    envfile.validate(key, value)
    location, train = SecretLocation(normalize(destination), key), GitWorktree(clone, TRAIN)
    with train.lock():
        train.secrets.record(location)
        placed = train.write_secrets({location: value})
    for worktree in worktrees_of(clone):
        with worktree.lock():
            if worktree.name != TRAIN and disk.is_folder(worktree.path):
                placed |= worktree.write_secrets({location: value})
    if not placed:
        raise BadInput(
            f"destination: a link or a folder is in the way of '{location.destination}' in every "
            "worktree; remove it and answer again."
        )


@asynccontextmanager
async def preserving_secrets(worktree: GitWorktree) -> AsyncIterator[None]:
    """Put back what a command overwrites, as `cp .env.example .env` does."""

    def read() -> tuple[int, dict[SecretLocation, str]]:
        with worktree.lock():
            return len(worktree.secrets.locations()), worktree.secrets.current()

    def put_back() -> None:
        with worktree.lock():
            replaced = worktree.secrets.locations()[known:]
            worktree.write_secrets(
                {location: value for location, value in values.items() if location not in replaced}
            )

    known, values = await disk.in_thread(read)
    try:
        yield
    finally:
        if values:
            with anyio.CancelScope(shield=True):
                await disk.in_thread(put_back)
