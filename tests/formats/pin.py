"""Pins new tags and fields: `python -m tests.formats.pin`. It never takes a pinned one away."""

import json
import typing
from pathlib import Path

from autodev.codec import STORED
from autodev.events import _CLASSES
from autodev.host.commands import COMMANDS
from autodev.store.schema import MIGRATIONS
from tests.formats.shapes import shape

HERE = Path(__file__).parent


def current():
    """Each file of pins, and the shape that each of its tags has now."""
    import autodev.api  # noqa: F401 (loads every class that has a tag)

    results = {tag: typing.get_args(kind.__orig_bases__[0])[0] for tag, kind in COMMANDS.items()}
    tables = {
        f"store-{len(MIGRATIONS)}": STORED,
        "requests": COMMANDS,
        "results": results,
        "events": _CLASSES,
    }
    return {name: {tag: shape(kind) for tag, kind in it.items()} for name, it in tables.items()}


def pinned(name):
    path = HERE / f"{name}.json"
    content = json.loads(path.read_text()) if path.exists() else {}
    return {tag: set(facts) for tag, facts in content.items()}


if __name__ == "__main__":
    for name, shapes in current().items():
        pins = pinned(name)
        pins |= {tag: pins.get(tag, set()) | facts for tag, facts in shapes.items()}
        lines = (f" {json.dumps(tag)}: {json.dumps(sorted(pins[tag]))}" for tag in sorted(pins))
        (HERE / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
