"""Asking in place, while `start` is attached to a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import NamedTuple

from autodev.cli.client import Disconnected, Json, Unreachable, send
from autodev.cli.inbox import show_wait
from autodev.cli.keyboard import CAN_HIDE, read_entry, set_echo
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


class Typed(NamedTuple):
    at: str | None
    """The wait that was on the screen. It is never taken as the answer to another."""
    text: str


class Asker:
    """Puts the run's oldest open wait to the user. An empty line leaves it for later."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._asking: Json | None = None
        self._left: set[str] = set()
        self._reader: Thread | None = None

    @contextmanager
    def listening(self, on_line: Callable[[Typed], None]) -> Iterator[None]:
        self._on_line = on_line
        try:
            yield
        finally:
            if self._asking:
                set_echo(True)

    def may_change_at(self, arrival: Json | Typed) -> bool:
        return isinstance(arrival, Typed) or arrival.get("event", "wait.").startswith("wait.")

    def take(self, arrival: Json | Typed) -> bool:
        """Deal with a typed line or a change of the waits. Returns whether a question is up."""
        if isinstance(arrival, Typed) and self._asking and arrival.at == self._asking["id"]:
            self._answer(self._asking, arrival.text)
        with suppress(Disconnected, Unreachable):  # following will find the server again
            inbox = send("inbox")
            waits = [it for it in inbox if (it["run"], it["state"]) == (self._run, "open")]
            self._ask(next((wait for wait in waits if wait["id"] not in self._left), None))
        return self._asking is not None

    def _ask(self, wait: Json | None) -> None:
        if (wait and wait["id"]) == (self._asking and self._asking["id"]):
            return
        self._asking = wait
        set_echo(not wait or wait["form"] != "secret")
        if wait and wait["form"] == "secret" and not CAN_HIDE:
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
            send("answer", id=wait["id"], verb=verb, text=text)
        except AutoDevError as error:
            fail(str(error))

    def _read_lines(self) -> None:
        with suppress(OSError):
            while entry := read_entry():
                self._on_line(Typed(self._asking["id"] if self._asking else None, entry.strip()))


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
