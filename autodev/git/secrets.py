"""The run's secrets. Only their places are on record: the env files are the only copies."""

import os
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from autodev.git import disk, envfile
from autodev.git.clone import TRAIN, Clone
from autodev.git.command import join_names, split_names
from autodev.git.destinations import is_reachable
from autodev.redaction import Redactor


@frozen
class Drop:
    destination: str
    key: str


@frozen
class Secrets:
    clone: Clone

    def drops(self) -> list[Drop]:
        """Oldest first. A value that was replaced is there twice."""
        fields = split_names(disk.read(self._ledger))
        return [Drop(*pair) for pair in zip(fields[::2], fields[1::2], strict=True)]

    def record(self, drop: Drop) -> None:
        """The caller holds the train's worktree, which keeps writers apart."""
        disk.write(self._ledger, disk.read(self._ledger) + join_names([drop.destination, drop.key]))

    def destinations(self) -> frozenset[str]:
        return frozenset(drop.destination for drop in self.drops())

    def private(self) -> frozenset[str]:
        """The files that no commit may hold."""
        return self.clone.included() | self.destinations()

    def current(self) -> dict[Drop, str]:
        """What every worktree should have. The train's copy counts first: no agent edits it."""
        return {drop: found[0] for drop in self.drops() if (found := self._copies(drop))}

    def values(self) -> frozenset[str]:
        """Where worktrees disagree, any of them may be the one that is right."""
        return frozenset(value for drop in set(self.drops()) for value in self._copies(drop))

    def blanks(self) -> Redactor:
        """They follow later drops, and remember a value that is replaced or removed."""
        return Redactor(self.values(), source=self.values)

    def place(self, worktree: Path, drop: Drop, value: str) -> bool:
        """Set the key there, unless a link or a folder is in the way."""
        if not is_reachable(worktree, drop.destination):
            return False
        path = worktree / drop.destination
        content = _content(worktree, drop.destination)
        if not os.path.lexists(path) and drop.destination in self.clone.included():
            content = disk.read(self.clone.project / drop.destination)
        disk.write_private(path, envfile.with_value(content, drop.key, value))
        return True

    @property
    def _ledger(self) -> Path:
        return self.clone.folder / "destinations"

    def _copies(self, drop: Drop) -> list[str]:
        worktrees = sorted(self.clone.trees.glob("*"), key=lambda path: (path.name != TRAIN, path))
        found = (envfile.value_of(_content(tree, drop.destination), drop.key) for tree in worktrees)
        return [value for value in found if value and envfile.can_hold(value)]


def _content(worktree: Path, name: str) -> bytes:
    with suppress(FileNotFoundError, PermissionError):  # an agent may be at work there
        if is_reachable(worktree, name) and not (worktree / name).is_symlink():
            return disk.read(worktree / name)
    return b""
