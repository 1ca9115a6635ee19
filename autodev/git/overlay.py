"""The snapshot with some of a run's files laid over it, on which a proof should still fail."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from autodev.git.clone import Clone
from autodev.git.command import join_names
from autodev.git.history import Commit, write_commit


def overlay(clone: Clone, base: str, tip: str, wanted: Callable[[str], bool]) -> str:
    # Each entry is ":MODE MODE BLOB BLOB STATUS" and a name. A new mode of 0 deletes the file.
    fields = clone.git.names("diff-tree", "-r", "--no-renames", base, tip)
    entries = [
        f"{entry[1]} {entry[3]}\t{name}"
        for entry, name in zip(map(str.split, fields[::2]), fields[1::2], strict=True)
        if wanted(name)
    ]
    if not entries:
        return base
    with TemporaryDirectory(dir=clone.folder) as folder:
        git = clone.git.using(GIT_INDEX_FILE=Path(folder, "index"))
        git.run("read-tree", base)
        git.run("update-index", "-z", "--index-info", stdin=join_names(entries))
        return write_commit(git, Commit(git.text("write-tree"), (base,)))
