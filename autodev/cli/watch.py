"""Following a run in the terminal."""

import time
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from autodev.cli import words
from autodev.cli.client import Json
from autodev.cli.narration import narrate, repeats_another
from autodev.text import plain


def watch(events: Iterator[Json]) -> None:
    console, activity = Console(soft_wrap=True), Activity("Following")
    with console.status(activity):
        for event in events:
            activity.note(event)
            if not repeats_another(event):
                text, color = narrate(event)
                console.print(Text(text, style=color or ""))


class Activity:
    """The spinner's line: what is under way, and for how long."""

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._since = time.time()

    def note(self, event: Json) -> None:
        match event["event"]:
            case "turn.started":
                self._doing = f"{event['participant']} is working on {event['engine']}"
            case "turn.ended":
                self._doing = "Checking and landing"
            case "run.waiting":
                self._doing = "Waiting"
            case _:
                return
        self._since = words.local(event["at"]).timestamp()

    def __rich__(self) -> Text:
        return Text(f"{plain(self._doing)} · {words.duration(time.time() - self._since)}", "dim")
