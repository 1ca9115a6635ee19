"""Watching processes that a test's program started."""

import anyio
import psutil

PATIENCE_S = 60


async def until(condition):
    with anyio.fail_after(PATIENCE_S):
        while not condition():
            await anyio.sleep(0.01)


def pids_in(file):
    return [int(pid) for pid in file.read_text().split()] if file.exists() else []


def survivors(file):
    """Those of the pids in a file that still run."""
    pids = pids_in(file)
    assert pids, "the program recorded no process"
    return [pid for pid in pids if _runs(pid)]


def _runs(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
