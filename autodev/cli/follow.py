"""Following a run in the terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from queue import SimpleQueue
from threading import Thread

from rich.console import Console
from rich.text import Text

from autodev import events
from autodev.cli import words
from autodev.cli.asking import Asker, Typed
from autodev.cli.client import Json
from autodev.cli.narration import narrate
from autodev.text import plain


def show_events(stream: Iterator[Json], asker: Asker | None) -> None:
    """Events go on being shown while a question is open, so both arrive through one queue."""
    console, activity = Console(soft_wrap=True), SpinnerText("Following")
    arrivals: SimpleQueue[Json | Typed | Exception | None] = SimpleQueue()
    Thread(target=_forward, args=(stream, arrivals.put), daemon=True).start()
    with (
        console.status(activity) as spinner,
        asker.listening(arrivals.put) if asker else nullcontext(),
    ):
        arrival: Json | Typed | Exception | None = {}
        while arrival is not None:
            if isinstance(arrival, Exception):
                raise arrival
            if isinstance(arrival, dict) and arrival:
                event = events.Event.from_json(arrival)
                activity.note(event)
                if line := narrate(event):
                    console.print(Text(line[0], style=line[1] or ""))
            if asker and asker.may_change_at(arrival):
                spinner.stop()
                if not asker.take(arrival):
                    spinner.start()
            arrival = arrivals.get()


def _forward(stream: Iterator[Json], put: Callable[[Json | Exception | None], None]) -> None:
    try:
        for event in stream:
            put(event)
    except Exception as error:
        put(error)
    put(None)


class SpinnerText:
    """The spinner's line: what is under way, and for how long."""

    def __init__(self, otherwise: str) -> None:
        self._otherwise = otherwise, time.time()
        self._turns: dict[str, tuple[str, float]] = {}

    def note(self, event: events.Event) -> None:
        at = event.at.timestamp()
        match event.data:
            case events.TurnStarted(participant=who, engine=engine, tower=None):
                self._turns[who] = f"{who} on {engine}", at
            case events.TurnEnded(participant=who, tower=None):
                self._turns.pop(who, None)
                self._otherwise = "Checking and landing", at
            case events.RunWaiting() | events.RunBlocked():
                self._otherwise = "Waiting", at

    def __rich__(self) -> Text:
        under_way = list(self._turns.values()) or [self._otherwise]
        parts = (f"{doing} {words.duration(time.time() - since)}" for doing, since in under_way)
        return Text(plain(" · ".join(parts)), "dim")
