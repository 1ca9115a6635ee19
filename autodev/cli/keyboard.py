"""Reading a typed line or a whole paste from a terminal, with or without echo."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_PASTE_GAP_S = 0.05
_LOCAL_MODES = 3

if sys.platform == "win32":
    CAN_HIDE = False

    def set_echo(on: bool) -> None:
        """Does nothing: echo stays on under Windows."""

    def _rest_of_a_paste() -> bytes:
        return b""

else:
    import select
    import termios

    CAN_HIDE = True

    def set_echo(on: bool) -> None:
        """Also drops what was typed ahead, so that it cannot answer a prompt not yet shown."""
        _set_mode(termios.ECHO, on, termios.TCSAFLUSH)

    def _rest_of_a_paste() -> bytes:
        rest = b""
        _set_mode(termios.ICANON, False, termios.TCSANOW)  # its last line may have no newline
        while select.select([sys.stdin], [], [], _PASTE_GAP_S)[0] and (more := _read()):
            rest += more
        _set_mode(termios.ICANON, True, termios.TCSANOW)
        return rest

    def _set_mode(flag: int, on: bool, when: int) -> None:
        with suppress(termios.error):
            modes = termios.tcgetattr(sys.stdin)
            modes[_LOCAL_MODES] = modes[_LOCAL_MODES] & ~flag | flag * on
            termios.tcsetattr(sys.stdin, when, modes)


def read_entry() -> str:
    """A line, with whatever was pasted along with it. Empty at the end of input."""
    line = _read()
    return os.fsdecode(line and line + _rest_of_a_paste())


@contextmanager
def echo_off() -> Iterator[None]:
    set_echo(False)
    try:
        yield
    finally:
        set_echo(True)


def _read() -> bytes:
    # Not through sys.stdin, whose lock a blocked thread would still hold at exit.
    return os.read(sys.stdin.fileno(), 65_536)
