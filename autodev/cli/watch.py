"""Following a run in the terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from queue import SimpleQueue
from threading import Thread

from rich.console import Console
from rich.text import Text

from autodev.cli import words
from autodev.cli.asking import Asker, Typed
from autodev.cli.client import Json
from autodev.cli.narration import is_news, narrate
from autodev.text import plain


def watch(events: Iterator[Json], asker: Asker | None) -> None:
    """Events go on being shown while a question is open, so both arrive through one queue."""
    console, activity = Console(soft_wrap=True), Activity("Following")
    arrivals: SimpleQueue[Json | Typed | Exception | None] = SimpleQueue()
    Thread(target=_forward, args=(events, arrivals.put), daemon=True).start()
    with (
        console.status(activity) as spinner,
        asker.listening(arrivals.put) if asker else nullcontext(),
    ):
        arrival: Json | Typed | Exception | None = {}
        while arrival is not None:
            if isinstance(arrival, Exception):
                raise arrival
            if isinstance(arrival, dict) and arrival and is_news(arrival):
                activity.note(arrival)
                text, color = narrate(arrival)
                console.print(Text(text, style=color or ""))
            if asker and asker.may_change_at(arrival):
                spinner.stop()
                if not asker.take(arrival):
                    spinner.start()
            arrival = arrivals.get()


def _forward(events: Iterator[Json], put: Callable[[Json | Exception | None], None]) -> None:
    try:
        for event in events:
            put(event)
    except Exception as error:
        put(error)
    put(None)


class Activity:
    """The spinner's line: what is under way, and for how long."""

    def __init__(self, otherwise: str) -> None:
        self._otherwise = otherwise, time.time()
        self._turns: dict[str, tuple[str, float]] = {}

    def note(self, event: Json) -> None:
        at, who = words.local(event["at"]).timestamp(), event.get("participant", "")
        match event["event"]:
            case _ if "tower" in event:
                pass
            case "turn.started":
                self._turns[who] = f"{who} on {event['engine']}", at
            case "turn.ended":
                self._turns.pop(who, None)
                self._otherwise = "Checking and landing", at
            case "run.waiting" | "run.blocked":
                self._otherwise = "Waiting", at

    def __rich__(self) -> Text:
        under_way = list(self._turns.values()) or [self._otherwise]
        parts = (f"{doing} {words.duration(time.time() - since)}" for doing, since in under_way)
        return Text(plain(" · ".join(parts)), "dim")
