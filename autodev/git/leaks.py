"""Files into which a secret was copied: finding them, and leaving them alone in a checkout."""

import mmap
import os
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from autodev.git import disk
from autodev.git.command import Git, join_names
from autodev.git.history import changed_files
from autodev.redaction import distinctive_parts, spellings


class SecretScanner:
    def __init__(self, secrets: Iterable[str]) -> None:
        parts = (part for secret in secrets for part in distinctive_parts(secret))
        self._spellings = {spelling for part in parts for spelling in spellings(part)}

    def ignore_committed(self, git: Git, tree: str) -> None:
        """A value that is committed already, such as a default password, is not a secret."""
        for spelling in list(self._spellings):
            found = git.run("grep", "-lF", "-f", "-", tree, "--", stdin=spelling, ok=(0, 1))
            if found.stdout and b"\n" not in spelling:
                self._spellings.remove(spelling)

    def find_in(self, folder: Path, names: Iterable[str]) -> set[str]:
        return {name for name in names if self._spellings and self._is_in_file(folder / name)}

    def remove_loose_blobs(self, objects: Path) -> None:
        """Remove the loose blobs that hold a secret, as an agent's own `git add` leaves them."""
        for path in objects.glob("??/*") if self._spellings else ():
            with suppress(FileNotFoundError, zlib.error):  # git may be half-way through writing one
                content = zlib.decompress(path.read_bytes())
                if content.startswith(b"blob ") and self._is_in(content):
                    disk.remove(path)

    def _is_in_file(self, path: Path) -> bool:
        if path.is_symlink():
            return self._is_in(os.fsencode(path.readlink()))
        if not path.is_file() or not path.stat().st_size:
            return False
        with (
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return self._is_in(content)

    def _is_in(self, content: bytes | mmap.mmap) -> bool:
        return any(content.find(spelling) >= 0 for spelling in self._spellings)


def check_out_except(git: Git, withheld: Collection[str], old: str, new: str) -> None:
    """Go from one tree to another without overwriting these files, or copying them anywhere."""
    remove = "update-index", "--force-remove", "-z", "--stdin"
    with TemporaryDirectory(prefix="autodev-") as scratch:
        temp_index = git.using(GIT_INDEX_FILE=Path(scratch, "index"))
        temp_index.run("read-tree", new)
        for index in (temp_index, git):
            index.run(*remove, stdin=join_names(withheld))
        git.run("read-tree", "--reset", "-u", "--no-sparse-checkout", temp_index.text("write-tree"))
        git.run("read-tree", "--reset", new)
        for name, change in changed_files(git, old, new).items():
            if name in withheld and change != "deleted":
                _merge_in(git, name, old, new, Path(scratch))


def _merge_in(git: Git, name: str, old: str, new: str, scratch: Path) -> None:
    """Merge in others' changes, or the file would undo them once it is no longer withheld."""
    if (git.cwd / name).is_symlink():
        return
    sides = {"base": old, "tip": new}
    for side, tree in sides.items():
        content = git.run("cat-file", "--filters", f"{tree}:{name}", ok=(0, 128)).stdout
        (scratch / side).write_bytes(content)
    labels = "-L", "yours", "-L", "base", "-L", "tip"
    # The status counts the conflicts, or says that the file is binary and was left alone.
    git.run("merge-file", *labels, git.cwd / name, *(scratch / s for s in sides), ok=range(256))
