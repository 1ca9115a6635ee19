"""The keeper: run one program, then end everything that it started.

    python -I -S keeper.py PSUTIL_FOLDER NAME_TAG STDIN_FILE PROGRAM [ARGUMENT ...]

Agents' tools put themselves in new sessions and process groups, so killing a group misses them,
and a host that dies by `kill -9` cannot clean up at all. The keeper is a separate process that
adopts every orphan below it. Its stdin is a lifeline: one byte means go, and the end of it, for
whatever reason, means stop. If STDIN_FILE is `-`, what comes in between is the program's stdin.

It starts once per turn and check, so it imports little, and nothing of AutoDev.
"""

import contextlib
import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import time

GRACE_S = 2.5
HANG_UP_S = 0.75
RELAYED = "-"
CANNOT_START = 127
CANNOT_START_WORDS = "cannot start"

if sys.platform == "win32":

    def adopt_orphans() -> None:
        """Join a job that the system ends, with all its members, when this process exits."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, 64-bit
        limits[4] = 0x2000  # LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))

    def wait_for(child: subprocess.Popen[bytes]) -> int:
        return child.wait()

    def interrupt(child: subprocess.Popen[bytes]) -> None:
        child.terminate()

    def end_descendants(child: subprocess.Popen[bytes]) -> None:
        """The job does it."""

else:

    def adopt_orphans() -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER

    def wait_for(child: subprocess.Popen[bytes]) -> int:
        while True:  # adopted orphans are reaped too, or they would pile up as zombies
            pid, status = os.wait()
            if pid == child.pid:
                child.returncode = os.waitstatus_to_exitcode(status)
                return child.returncode if child.returncode >= 0 else 128 - child.returncode

    def interrupt(child: subprocess.Popen[bytes]) -> None:
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGINT)  # only then does Claude Code report its cost

    def end_descendants(child: subprocess.Popen[bytes]) -> None:
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
        give_up = time.monotonic() + GRACE_S  # on what runs as another user
        with contextlib.suppress(ChildProcessError):
            while time.monotonic() < give_up:
                if os.waitpid(-1, os.WNOHANG) == (0, 0):
                    kill_all_below()
                    time.sleep(0.005)


def kill_all_below() -> None:
    import psutil

    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            process.kill()


def relay_lifeline(child: subprocess.Popen[bytes]) -> None:
    """Another thread writes, so that a program that does not read cannot hide the end."""
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def write() -> None:
        assert child.stdin
        with contextlib.suppress(OSError), child.stdin:
            for chunk in iter(chunks.get, b""):
                child.stdin.write(chunk)
                child.stdin.flush()

    threading.Thread(target=write, daemon=True).start()
    while chunk := os.read(0, 2**16):
        chunks.put(chunk)
    chunks.put(b"")


def watch_lifeline(child: subprocess.Popen[bytes]) -> None:
    if child.stdin:
        relay_lifeline(child)
        time.sleep(HANG_UP_S)  # the end of its input is the gentlest way to stop a program
    else:
        os.read(0, 1)
    interrupt(child)
    time.sleep(GRACE_S)
    kill_all_below()


def keep(stdin_file: str, argv: list[str]) -> int:
    if not os.read(0, 1):
        return CANNOT_START
    adopt_orphans()
    # A host that was started in the background passes SIGINT on as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        stdin = subprocess.PIPE if stdin_file == RELAYED else os.open(stdin_file, os.O_RDONLY)
        child = subprocess.Popen(argv, stdin=stdin, start_new_session=True)
    except OSError as error:
        print(f"{CANNOT_START_WORDS} {argv[0]}: {error.strerror}", file=sys.stderr)
        return CANNOT_START
    signal.signal(signal.SIGTERM, lambda *_: kill_all_below())
    threading.Thread(target=watch_lifeline, args=(child,), daemon=True).start()
    try:
        return wait_for(child)
    finally:
        end_descendants(child)


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    os._exit(keep(sys.argv[3], sys.argv[4:]))
