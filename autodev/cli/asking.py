"""Asking in place, while `start` is attached to a terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from autodev.cli.client import Client, Disconnected, Json, Unreachable
from autodev.cli.inbox import show_wait
from autodev.cli.terminal import fail, show
from autodev.errors import AutoDevError

_PROMPTS = {
    "text": "Your answer",
    "choice": "A number, or your own answer",
    "consent": "yes or no",
    "action": "done, or what to tell the agent",
    "secret": "The secret (not shown)",
    "approval": "yes to approve, or no and a reason",
}


class Asker:
    """Puts the run's oldest open wait to the user. An empty line leaves it for later."""

    def __init__(self, client: Client, run: str) -> None:
        self._client = client
        self._run = run
        self._asking: Json | None = None
        self._left: set[str] = set()
        self._reader: Thread | None = None

    @contextmanager
    def listening(self, on_line: Callable[[str], None]) -> Iterator[None]:
        self._on_line = on_line
        try:
            yield
        finally:
            if self._asking:
                _set_echo(True)

    def may_change_at(self, arrival: Json | str) -> bool:
        return isinstance(arrival, str) or arrival.get("event", "wait.").startswith("wait.")

    def take(self, arrival: Json | str) -> bool:
        """Deal with a typed line or a change of the waits. Returns whether a question is up."""
        if isinstance(arrival, str) and self._asking:
            self._answer(self._asking, arrival.strip())
        with suppress(Disconnected, Unreachable):  # following will find the server again
            waits = [w for w in self._client.send("inbox") if w["run"] == self._run]
            self._ask(next((wait for wait in waits if wait["id"] not in self._left), None))
        return self._asking is not None

    def _ask(self, wait: Json | None) -> None:
        if (wait and wait["id"]) == (self._asking and self._asking["id"]):
            return
        self._asking = wait
        _set_echo(not wait or wait["form"] != "secret")
        if wait and wait["form"] == "secret" and sys.platform == "win32":
            self._left.add(wait["id"])  # echo stays on there; `inbox secret` hides it
            self._asking = None
        elif wait:
            show()
            show_wait(wait)
            show(f"{_PROMPTS[wait['form']]}; Enter leaves it for later:", bold=True)
            if not self._reader:
                self._reader = Thread(target=self._read_lines, daemon=True)
                self._reader.start()

    def _answer(self, wait: Json, line: str) -> None:
        if not line:
            self._left.add(wait["id"])
            return
        try:
            verb, text = _meaning(wait, line)
            self._client.send("answer", id=wait["id"], verb=verb, text=text)
        except AutoDevError as error:
            fail(str(error))

    def _read_lines(self) -> None:
        # Not through sys.stdin, whose lock a blocked thread would still hold at exit.
        with suppress(OSError):
            while line := os.read(sys.stdin.fileno(), 65_536):
                self._on_line(os.fsdecode(line))


def _meaning(wait: Json, line: str) -> tuple[str, str]:
    word, _, rest = line.partition(" ")
    match wait["form"], word.lower().rstrip(",.:"):
        case "approval", "yes" | "y" if not rest:
            return "approve", ""
        case "approval", "no" | "n":
            return "deny", rest
        case "approval", _:
            raise AutoDevError("Type yes, or no and a reason.")
        case "choice", _ if line.replace(",", "").replace(" ", "").isdecimal():
            return "choose", line
        case "secret", _:
            return "secret", line
        case _:
            return "answer", line


def _set_echo(on: bool) -> None:
    """Also drops what was typed ahead, which cannot be an answer to what is not yet shown."""
    if sys.platform != "win32":
        import termios

        with suppress(termios.error):
            modes = termios.tcgetattr(sys.stdin)
            modes[3] = modes[3] | termios.ECHO if on else modes[3] & ~termios.ECHO
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, modes)
