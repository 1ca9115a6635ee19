"""Where a secret may go: a plain file inside the worktree, of which git knows nothing."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from autodev.errors import BadInput
from autodev.git import disk
from autodev.git.command import Git
from autodev.git.staging import folders_above
from autodev.text import one_line

_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 512
_FOLDER = "is a folder"
_LINKED = "is reached through a symbolic link"
_IN_A_FILE = "has a file where a folder should be"
_IN_A_SUBMODULE = "is inside a submodule"
_INSIDE_BY_MODE = {"120000": _LINKED, "160000": _IN_A_SUBMODULE}


def validate(git: Git, tip: str, worktree: Path, destination: str) -> str:
    name = normalize(destination, worktree, worktree.resolve())
    for reason in (*_in_commit(git, tip, name), *_on_disk(worktree, name)):
        raise _error(destination, reason)
    return name


def normalize(destination: str, *roots: Path) -> str:
    """An absolute path must lie under one of the roots."""
    if not destination.strip() or not destination.isprintable():
        raise _error(destination, "is not a file's name")
    path = PurePath(destination)
    path = next((path.relative_to(root) for root in roots if path.is_relative_to(root)), path)
    if path.anchor or ".." in path.parts or path.parts[:1] == ("~",):
        raise _error(destination, "leads outside the worktree")
    if not path.parts or destination.endswith(("/", os.sep)):
        raise _error(destination, _FOLDER)
    if any(part.casefold() == ".git" for part in path.parts):
        raise _error(destination, "is git's own")
    lengths = [len(part.encode()) for part in path.parts]
    if max(lengths) > _MAX_NAME_BYTES or sum(lengths) > _MAX_PATH_BYTES:
        raise _error(destination, "is too long")
    return path.as_posix()


def is_reachable(worktree: Path, name: str) -> bool:
    """Whether a file can be put there, without following a link or removing a folder."""
    above = (worktree, *(worktree / folder for folder in folders_above(name)))
    is_clear = all(disk.is_folder(folder) or not os.path.lexists(folder) for folder in above)
    return is_clear and not disk.is_folder(worktree / name)


def _in_commit(git: Git, commit: str, name: str) -> Iterator[str]:
    """Case is ignored, as the disk may ignore it."""
    wanted = name.casefold()
    for entry in git.names("ls-tree", "-r", commit):
        description, _, tracked = entry.casefold().partition("\t")
        if tracked == wanted:
            yield "is tracked by git"
        elif tracked.startswith(f"{wanted}/"):
            yield _FOLDER
        elif wanted.startswith(f"{tracked}/"):
            yield _INSIDE_BY_MODE.get(description.split()[0], _IN_A_FILE)


def _on_disk(worktree: Path, name: str) -> Iterator[str]:
    for folder in (worktree / above for above in folders_above(name)):
        if folder.is_symlink():
            yield _LINKED
        elif folder.exists() and not folder.is_dir():
            yield _IN_A_FILE
        elif (folder / ".git").exists():
            yield _IN_A_SUBMODULE
    if (worktree / name).is_symlink():
        yield _LINKED
    elif (worktree / name).is_dir():
        yield _FOLDER


def _error(destination: str, reason: str) -> BadInput:
    return BadInput(
        f"destination: '{one_line(destination)}' {reason}; "
        "name an untracked file in the worktree, such as .env.local."
    )
