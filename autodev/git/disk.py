"""File work that survives a crash, and stays off the event loop."""

import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, TypeVarTuple
from uuid import uuid4

from anyio import to_thread

from autodev.errors import AutoDevError

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

_PRIVATE = 0o600


async def off_loop(work: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
    """Cancellation waits for the work, so git is never cut off with a lock in hand."""
    try:
        return await to_thread.run_sync(work, *args)
    except OSError as error:
        raise AutoDevError(
            f"The run's files could not be read or written ({error}); mend that and try again."
        ) from error


def read(path: Path) -> bytes:
    """A missing file reads as empty."""
    return path.read_bytes() if path.is_file() else b""


def write(path: Path, content: bytes) -> None:
    """All of it or none."""
    draft = _draft_of(path)
    draft.write_bytes(content)
    draft.replace(path)


def write_private(path: Path, content: bytes) -> None:
    """All of it or none, and never readable by others. A link there is replaced, not followed."""
    with suppress(FileNotFoundError):  # rewritten for nothing, it would restart whatever watches it
        if path.lstat().st_mode == stat.S_IFREG | _PRIVATE and path.read_bytes() == content:
            return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".autodev-private")  # always the same, so none outlasts the next write
    remove(draft)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, _PRIVATE)) as file:
            file.write(content)
        draft.replace(path)
    finally:
        remove(draft)


def copy(source: Path, target: Path) -> None:
    """All of it or none. The time is kept: git compares an index's with its files'."""
    draft = _draft_of(target)
    shutil.copy2(source, draft, follow_symlinks=False)
    draft.replace(target)


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def remove(path: Path) -> None:
    """Remove whatever is there, even if it is read-only, and follow no link."""
    if not is_folder(path):
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        _make_writable(path)
        shutil.rmtree(path)


def prune(folder: Path, top: Path) -> None:
    """Remove the folder, and those above it, as far as they are empty."""
    while folder != top and is_folder(folder) and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent


def _make_writable(path: Path) -> None:
    if is_folder(path):
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            _make_writable(child)
    elif os.name == "nt":  # elsewhere only the folder's mode counts, and files may be hard links
        path.chmod(stat.S_IWRITE)


def _draft_of(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".autodev-{uuid4().hex}")  # staging ignores such names
