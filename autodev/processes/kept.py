"""The host's side of the keeper."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import anyio
import psutil
from anyio.abc import ByteReceiveStream, Process
from attrs import frozen

from autodev.processes.output import CappedLog, Tail

_KEEPER = (
    sys.executable,
    "-I",
    "-S",
    str(Path(__file__).with_name("keeper.py")),
    str(Path(psutil.__file__).parent.parent),
)
_KEEPER_DEADLINE_S = 10
_DRAIN_S = 1


@frozen
class Exit:
    """How a program ended, with the end of its output. Death by signal N is 128 + N."""

    code: int
    stdout: str
    stderr: str


async def run_kept(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    pid_file: Path,
    log: Path,
    stdin: Path | None = None,
    merge_stderr: bool = False,
    on_stdout: Callable[[bytes], None] = lambda _: None,
    on_stderr: Callable[[bytes], None] = lambda _: None,
    scope: anyio.CancelScope | None = None,
) -> Exit:
    """Run a program to its end, and leave none of its descendants behind.

    Cancellation interrupts the program and still reads its last words. Cancelling `scope`, or
    its deadline passing, does the same but returns normally.
    """
    stdout, stderr = Tail(), Tail()
    with log.open("wb", buffering=0) as file, anyio.CancelScope(shield=True) as shield:
        transcript = CappedLog(file)
        keeper = await anyio.open_process(
            [*_KEEPER, str(stdin or os.devnull), *argv],
            cwd=cwd,
            env=env,
            stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
            start_new_session=True,
        )
        reading = anyio.CancelScope(shield=True), anyio.CancelScope(shield=True)
        async with keeper, anyio.create_task_group() as readers:
            readers.start_soon(
                _read, keeper.stdout, reading[0], transcript.feed, stdout.feed, on_stdout
            )
            readers.start_soon(
                _read, keeper.stderr, reading[1], transcript.feed, stderr.feed, on_stderr
            )
            try:
                shield.shield = False
                with scope or anyio.CancelScope():
                    await _release(keeper, pid_file)
                    await keeper.wait()
            finally:
                shield.shield = True
                with anyio.CancelScope(shield=True):
                    await _dismiss(keeper)
                for reader in reading:  # something that escaped may hold the pipes for ever
                    reader.deadline = anyio.current_time() + _DRAIN_S
    pid_file.unlink(missing_ok=True)
    assert keeper.returncode is not None
    return Exit(keeper.returncode, stdout.text(), stderr.text())


async def vacate(pid_file: Path) -> None:
    """Wait until the keeper that an earlier host left here has finished clearing up."""
    with contextlib.suppress(FileNotFoundError, ValueError, psutil.Error):
        pid, started = pid_file.read_text().split()
        keeper = psutil.Process(int(pid))
        if abs(_started(keeper) - float(started)) < 1:
            with anyio.move_on_after(_KEEPER_DEADLINE_S):
                while keeper.is_running() and keeper.status() != psutil.STATUS_ZOMBIE:
                    await anyio.sleep(0.02)
            _kill_tree(keeper)
    pid_file.unlink(missing_ok=True)


def _started(process: psutil.Process) -> float:
    """Since boot, so that setting the clock does not make it look like another process."""
    return process.create_time() - psutil.boot_time()


async def _release(keeper: Process, pid_file: Path) -> None:
    """Record the keeper before it may start anything, so that no occupant is ever unknown."""
    assert keeper.stdin
    pid_file.write_text(f"{keeper.pid} {_started(psutil.Process(keeper.pid))}")
    await keeper.stdin.send(b"!")


async def _dismiss(keeper: Process) -> None:
    assert keeper.stdin
    await keeper.stdin.aclose()
    with anyio.move_on_after(_KEEPER_DEADLINE_S):
        await keeper.wait()
        return
    with contextlib.suppress(psutil.Error):
        _kill_tree(psutil.Process(keeper.pid))


def _kill_tree(root: psutil.Process) -> None:
    for process in (*root.children(recursive=True), root):
        with contextlib.suppress(psutil.Error):
            process.kill()


async def _read(
    stream: ByteReceiveStream | None, scope: anyio.CancelScope, *sinks: Callable[[bytes], None]
) -> None:
    if stream is None:
        return
    with scope:
        async for chunk in stream:
            for sink in sinks:
                sink(chunk)
