"""The run's secrets. Only their locations are recorded: the values are only in the env files."""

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
class SecretLocation:
    destination: str
    key: str


@frozen
class Secrets:
    clone: Clone

    def locations(self) -> list[SecretLocation]:
        """Oldest first. A value that was replaced is there twice."""
        fields = split_names(disk.read(self._locations_file))
        return [SecretLocation(*pair) for pair in zip(fields[::2], fields[1::2], strict=True)]

    def record(self, location: SecretLocation) -> None:
        """The caller holds the lock of the train's worktree, so there is one writer at a time."""
        disk.write(
            self._locations_file,
            disk.read(self._locations_file) + join_names([location.destination, location.key]),
        )

    def destinations(self) -> frozenset[str]:
        return frozenset(location.destination for location in self.locations())

    def private(self) -> frozenset[str]:
        """The files that no commit may hold."""
        return self.clone.included() | self.destinations()

    def current(self) -> dict[SecretLocation, str]:
        """What every worktree should have. The train's copy wins: no agent edits it."""
        return {
            location: found[0] for location in self.locations() if (found := self._copies(location))
        }

    def values(self) -> frozenset[str]:
        """Every worktree's values, because where they differ any may be the real one."""
        return frozenset(
            value for location in set(self.locations()) for value in self._copies(location)
        )

    def redactor(self) -> Redactor:
        """It also redacts secrets that come later, and those that are replaced or removed."""
        return Redactor(self.values(), source=self.values)

    def place(self, worktree: Path, location: SecretLocation, value: str) -> bool:
        """Set the key there, unless a link or a folder is in the way."""
        if not is_reachable(worktree, location.destination):
            return False
        path = worktree / location.destination
        content = _content(worktree, location.destination)
        if not os.path.lexists(path) and location.destination in self.clone.included():
            content = disk.read(self.clone.project / location.destination)
        disk.write_private(path, envfile.with_value(content, location.key, value))
        return True

    @property
    def _locations_file(self) -> Path:
        return self.clone.folder / "destinations"

    def _copies(self, location: SecretLocation) -> list[str]:
        worktrees = sorted(self.clone.trees.glob("*"), key=lambda path: (path.name != TRAIN, path))
        found = (
            envfile.value_of(_content(tree, location.destination), location.key)
            for tree in worktrees
        )
        return [value for value in found if value and envfile.can_hold(value)]


def _content(worktree: Path, name: str) -> bytes:
    with suppress(FileNotFoundError, PermissionError):  # an agent may be at work there
        if is_reachable(worktree, name) and not (worktree / name).is_symlink():
            return disk.read(worktree / name)
    return b""
