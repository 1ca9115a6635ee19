"""Following a run in the terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from queue import SimpleQueue
from threading import Thread

from rich.console import Console
from rich.text import Text

from autodev import events, fmt
from autodev.cli.client import Json
from autodev.cli.narration import narrate
from autodev.cli.wait_prompt import TypedLine, WaitPrompt
from autodev.text import plain


def show_events(stream: Iterator[Json], prompt: WaitPrompt | None) -> None:
    """Events are still shown while a prompt is open, so typed lines share their queue."""
    console, activity = Console(soft_wrap=True), SpinnerText("Following")
    arrivals: SimpleQueue[Json | TypedLine | Exception | None] = SimpleQueue()
    Thread(target=_forward, args=(stream, arrivals.put), daemon=True).start()
    with (
        console.status(activity) as spinner,
        prompt.listening(arrivals.put) if prompt else nullcontext(),
    ):
        arrival: Json | TypedLine | Exception | None = {}
        while arrival is not None:
            if isinstance(arrival, Exception):
                raise arrival
            if isinstance(arrival, dict) and arrival:
                event = events.Event.from_json(arrival)
                activity.note(event)
                if line := narrate(event):
                    console.print(Text(line[0], style=line[1] or ""))
            if prompt and prompt.is_affected_by(arrival):
                spinner.stop()
                if not prompt.handle(arrival):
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

    def __init__(self, label: str) -> None:
        self._between_turns = label, time.time()
        self._turns: dict[str, tuple[str, float]] = {}

    def note(self, event: events.Event) -> None:
        at = event.at.timestamp()
        match event.data:
            case events.TurnStarted(participant=who, engine=engine, tower=None):
                self._turns[who] = f"{who} on {engine}", at
            case events.TurnEnded(participant=who, tower=None):
                self._turns.pop(who, None)
                self._between_turns = "Checking and landing", at
            case events.RunWaiting() | events.RunBlocked():
                self._between_turns = "Waiting", at

    def __rich__(self) -> Text:
        under_way = list(self._turns.values()) or [self._between_turns]
        parts = (f"{doing} {fmt.duration(time.time() - since)}" for doing, since in under_way)
        return Text(plain(" · ".join(parts)), "dim")
