"""Files into which a secret was copied: finding them, and moving a worktree around them."""

import mmap
import os
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from attrs import field, frozen

from autodev.git import disk
from autodev.git.command import Git, join_names
from autodev.git.history import changed_files
from autodev.redaction import distinctive_parts, spellings


@frozen
class Leaks:
    _wanted: frozenset[bytes] = field(repr=False)

    @classmethod
    def of(cls, secrets: Iterable[str]) -> Self:
        parts = (part for secret in secrets for part in distinctive_parts(secret))
        return cls(frozenset(spelling for part in parts for spelling in spellings(part)))

    def less_those_in(self, git: Git, tree: str) -> "Leaks":
        """A value that is committed already, such as a stock password, is no secret."""

        def is_committed(spelling: bytes) -> bool:
            found = git.run("grep", "-lF", "-f", "-", tree, "--", stdin=spelling, ok=(0, 1))
            return b"\n" not in spelling and bool(found.stdout)

        return Leaks(frozenset(filterfalse(is_committed, self._wanted)))

    def among(self, folder: Path, names: Iterable[str]) -> set[str]:
        return {name for name in names if self._wanted and self._in_file(folder / name)}

    def purge(self, objects: Path) -> None:
        """Remove the loose blobs that hold a secret, as an agent's own `git add` leaves them."""
        for path in objects.glob("??/*") if self._wanted else ():
            with suppress(FileNotFoundError, zlib.error):  # git may be half-way through one
                content = zlib.decompress(path.read_bytes())
                if content.startswith(b"blob ") and self._in(content):
                    disk.remove(path)

    def _in_file(self, path: Path) -> bool:
        if path.is_symlink():
            return self._in(os.fsencode(path.readlink()))
        if not path.is_file() or not path.stat().st_size:
            return False
        with (
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return self._in(content)

    def _in(self, content: bytes | mmap.mmap) -> bool:
        return any(content.find(spelling) >= 0 for spelling in self._wanted)


def check_out_around(git: Git, withheld: Collection[str], old: str, new: str) -> None:
    """Go from one tree to another without overwriting these files, or copying them anywhere."""
    forget = "update-index", "--force-remove", "-z", "--stdin"
    with TemporaryDirectory(prefix="autodev-") as scratch:
        aside = git.using(GIT_INDEX_FILE=Path(scratch, "index"))
        aside.run("read-tree", new)
        for index in (aside, git):
            index.run(*forget, stdin=join_names(withheld))
        git.run("read-tree", "--reset", "-u", "--no-sparse-checkout", aside.text("write-tree"))
        git.run("read-tree", "--reset", new)
        for name, change in changed_files(git, old, new).items():
            if name in withheld and change != "deleted":
                _merge_in(git, name, old, new, Path(scratch))


def _merge_in(git: Git, name: str, old: str, new: str, scratch: Path) -> None:
    """Left out, what others did to the file would be undone once it is no longer withheld."""
    if (git.cwd / name).is_symlink():
        return
    sides = {"base": old, "tip": new}
    for side, tree in sides.items():
        content = git.run("cat-file", "--filters", f"{tree}:{name}", ok=(0, 128)).stdout
        (scratch / side).write_bytes(content)
    labels = "-L", "yours", "-L", "base", "-L", "tip"
    # The status counts the conflicts, or says that the file is binary and was left alone.
    git.run("merge-file", *labels, git.cwd / name, *(scratch / s for s in sides), ok=range(256))
