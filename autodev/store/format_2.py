"""From format 1 to 2. It works on JSON alone, since the classes will go on changing."""

import json
import sqlite3
from typing import Any

Json = dict[str, Any]

_RENAMED = {
    "terms": "config",
    "standing": "retries",
    "heldUp": "delay",
    "hindrance": "noticeDelay",
    "vigil": "notices",
    "trails": "progress",
}
_PHASES = {"moving": "active", "braking": "publishing", "at rest": "halted"}


def migrate(db: sqlite3.Connection) -> None:
    for address, kind, body in db.execute("SELECT * FROM states").fetchall():
        state = {_RENAMED.get(key, key): value for key, value in json.loads(body).items()}
        if kind == "RunState":
            _split_into_parts(state)
        db.execute("UPDATE states SET body = ? WHERE address = ?", (json.dumps(state), address))


def _split_into_parts(run: Json) -> None:
    counts, members = run.pop("counts"), run.pop("members")
    run["lifecycle"] = _take(run, "halt", "waiting", "waitingUntil", problems="troubles")
    run["lifecycle"]["phase"] = _PHASES[run.pop("motion")]
    run["usage"] = run.pop("spend") | _take(run, "runtimeS")
    run["usage"] |= _take(counts, "iterations", "fruitless", "errors")
    run["audit"] = _take(run, "claim") | _take(counts, "gaps")
    run["board"] |= _take(run, "amendments")
    run["board"]["seen"] = {name: member.pop("seen") for name, member in members.items()}
    run["team"] = _take(run, "waits", "monitors") | _take(
        counts, "calls", monitorsStarted="monitors"
    )
    run["team"]["members"] = {
        name: _take(
            it, "slot", "doing", "called", "saw", "cutShort", "resting", "delay", "hold", "loop"
        )
        | _take(it, effects="intent")
        for name, it in members.items()
    }
    # What is left of the counts and of each member is about landing.
    run["landing"] = _take(run, "base", "tip", "stack") | counts
    run["landing"]["work"] = {name: _take(it, car="work") | it for name, it in members.items()}


def _take(source: Json, *keys: str, **renamed: str) -> Json:
    """Move keys out of `source`. One that an early store lacks keeps its default."""
    old_names = {key: key for key in keys} | renamed
    return {new: source.pop(old) for new, old in old_names.items() if old in source}
