"""Lets the hosts of one user's homes see whether any of the others has an active run.

Each busy host holds a lock on a file of its own in a folder that they share. The system frees
the lock of a host that dies, and the next host to check removes the file.
"""

import contextlib
import itertools
import uuid
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

import anyio.to_thread
from filelock import BaseFileLock, FileLock, Timeout

from autodev.logs import WARNING, log

_FOLDER_LOCK_TIMEOUT_S = 5


class BusyLock:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._folder = _state_folder(env) / "autodev-hosts"
        self._own_prefix = uuid.uuid4().hex
        self._holds = itertools.count()  # a new hold may begin before the last is released

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        file = self._folder / f"{self._own_prefix}-{next(self._holds)}.busy"
        lock = FileLock(file, blocking=False, thread_local=False)
        try:
            await anyio.to_thread.run_sync(self._acquire, lock)
            yield
        finally:
            lock.release()
            _remove(file)

    async def held_elsewhere(self) -> bool:
        try:
            return await anyio.to_thread.run_sync(self._any_other_is_held)
        except OSError as error:
            log(WARNING, "busy.unreadable", reason=str(error))
            return True  # staying awake is safer than suspending another host's run

    def _acquire(self, lock: BaseFileLock) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._folder_lock():
                lock.acquire()
        except OSError as error:
            log(WARNING, "busy.unwritable", reason=str(error))

    def _any_other_is_held(self) -> bool:
        if not self._folder.is_dir():
            return False
        with self._folder_lock():
            files = self._folder.glob("*.busy")
            return any(_is_held(f) for f in files if not f.name.startswith(self._own_prefix))

    def _folder_lock(self) -> BaseFileLock:
        """Without it, a check could remove a file not yet locked, or be mistaken for a holder."""
        return FileLock(self._folder / "turn.lock", timeout=_FOLDER_LOCK_TIMEOUT_S)


def _is_held(file: Path) -> bool:
    try:
        with FileLock(file, blocking=False):
            pass
    except Timeout:
        return True
    _remove(file)
    return False


def _remove(file: Path) -> None:
    with contextlib.suppress(OSError):  # a file that nobody locks means nothing
        file.unlink()


def _state_folder(env: Mapping[str, str]) -> Path:
    """Not XDG_RUNTIME_DIR, which is unset for a host that cron starts."""
    for variable in ("XDG_STATE_HOME", "LOCALAPPDATA"):
        if (folder := Path(env.get(variable, ""))).is_absolute():
            return folder
    return Path(env.get("HOME") or Path.home(), ".local", "state")
