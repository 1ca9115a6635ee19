"""An event as a line or two for people."""

from collections.abc import Mapping
from typing import Any

from autodev.cli import words
from autodev.text import one_line, plain, some

OUTPUT_LINES = 5
_MARGIN = "\n" + " " * 12

_ENDINGS = {
    "ok": ("ended", None),
    "limited": ("hit a limit", "yellow"),
    "failed": ("failed", "red"),
    "unusable": ("could not run", "red"),
    "interrupted": ("was interrupted", "yellow"),
}
_RETURNS = {"check": "the check failed", "denied": "you denied it"}
_ANSWERED_BY = {"timeout": ", for lack of an answer", "tower": " by the tower"}
_PLAINLY = {
    "auto.drafted": "Auto mode is drafted; `autodev auto confirm` switches it on",
    "auto.lapsed": "The draft of auto mode has lapsed",
    "auto.on": "Auto mode is on",
    "auto.off": "Auto mode is off",
    "tower.closed": "The main tower was closed",
    "notice.parked": "A notice crashed the main tower twice, and is parked",
}
_TOLD_AS_EVENTS = ("returned", "gap", "check", "answer", "amendment", "restore", "shelved")
_BOOKKEEPING = (
    *(
        "checkpoint.saved",
        "notify.off",
        "run.unblocked",
        "watch.began",
        "notice.told",
        "notice.dropped",
    ),
    *("tower.opened", "tower.heard", "tower.replied", "tower.busy", "tower.idle"),
    *("memory.added", "memory.proposed", "memory.removed"),
)
_WAITS = {"limit": "every engine is limited", "retry": "before the next try", "hold": "on hold"}


def narrate(event: Mapping[str, Any]) -> tuple[str, str | None]:
    """The text and its colour. Further lines are indented, so none can pass for an event."""
    text, color = _describe(event)
    stamp = words.local(event["at"]).strftime("%H:%M:%S")
    return f"{stamp}  " + plain(text).replace("\n", _MARGIN), color


def last_lines(output: str, limit: int = OUTPUT_LINES) -> list[str]:
    lines = [line.rstrip() for line in plain(output).split("\n") if line.strip()]
    return [line[:200] for line in lines[-limit:]]


def _describe(e: Mapping[str, Any]) -> tuple[str, str | None]:
    who = e.get("participant")
    match e["event"]:
        case "run.started":
            return f"Run {e['run']} started, on the branch {e['branch']}", None
        case "run.resumed" | "run.stopped":
            return f"Run {e['run']} {e['event'].removeprefix('run.')}", None
        case "run.completed":
            return f"Run {e['run']} completed", "green"
        case "run.paused":
            return f"Run {e['run']} paused ({e['reason']}). {one_line(e['detail'], 600)}", "yellow"
        case "run.waiting":
            until = f" until {words.when(e['until'])}" if e["until"] else ""
            return f"Waiting{until}: {_WAITS[e['reason']]}", "yellow"
        case "run.blocked":
            return f"Blocked: the run needs your answer to a {e['reason']}", "yellow"
        case "wait.opened":
            return f"{e['id']}, {who}'s {e['kind']}: {one_line(e['text'])}\n{e['todo']}", "magenta"
        case "wait.shelved" | "wait.refused" | "wait.cancelled":
            fate = e["event"].removeprefix("wait.")
            return (
                f"{e['id']}, {who}'s {e['kind']}, is {fate} for the night: {one_line(e['text'])}",
                None,
            )
        case "wait.reopened":
            return f"{e['id']} is open again", "magenta"
        case "watch.read":
            return f"The watch read the projects: {e['result']}", None
        case "tower.relayed":
            return f"The main tower wrote to {e['project']}: {one_line(e['text'], 120)}", None
        case "car.stacked":
            return f"{who}'s work waits at a gate, and later work builds on it", "magenta"
        case "wait.lapsed":
            return f"{e['id']} no longer holds {who} up, and can still be answered", None
        case "wait.answered":
            late = _ANSWERED_BY.get(e["by"], "")
            return f"{e['id']} {e['state']}{late}: {one_line(e['answer'] or '')}".rstrip(": "), None
        case "wait.withdrawn":
            return f"{e['id']} was withdrawn", None
        case "monitor.started":
            return f"{who} is monitoring `{one_line(e['command'], 100)}`", None
        case "checkpoint.restored":
            return f"Checkpoint {e['number']} was restored; {e['saved']} undoes that", "yellow"
        case "notify.sent":
            return f"Notified you ({e['kind']})", None
        case "notify.failed":
            return f"Could not notify you ({e['kind']}). {e['reason']}", "red"
        case "suspend.refused":
            return f"The machine stays awake. {e['detail']}", None
        case "suspend.warned":
            return "The machine will sleep in a minute, unless it is touched", "yellow"
        case "suspend.done":
            return "The machine was put to sleep", None
        case "run.warning":
            return f"Warning: {one_line(e['text'], 600)}", "yellow"
        case "turn.started":
            return f"{who}: turn {e['turn']} on {e['engine']}", "cyan"
        case "turn.stalled":
            return f"{who}: silent for 10 minutes", "yellow"
        case "turn.ended":
            return _turn_ended(e)
        case "car.landed":
            how = "passed the check and landed" if e["checked"] else "landed unchecked"
            return f"{who}'s work {how} as {e['commit'][:8]}", "green"
        case "car.returned":
            why = _RETURNS.get(e["reason"]) or f"conflicts in {some(e['conflicts'])}"
            return "\n".join([f"{who}'s work was returned: {why}", *last_lines(e["output"])]), "red"
        case "audit.passed":
            return "The audit passed", "green"
        case "audit.gap":
            return "\n".join(["The audit found a gap", *map(one_line, e["gaps"])]), "red"
        case "engine.limited":
            return f"{e['engine']} is limited until {words.when(e['resetsAt'])}", "yellow"
        case "engine.unusable":
            return f"{e['engine']} is unusable until you mend it", "red"
        case "engine.back":
            return f"{e['engine']} is back", None
        case "post.added":
            to = f" to {e['to']}" if e["to"] else ""
            return f"{e['author']}{to} ({e['kind']}): {one_line(e['text'], 120)}", None
        case "task.added" | "task.claimed" | "task.finished":
            title = f": {one_line(e['title'], 120)}" if "title" in e else ""
            return f"{who} {e['event'].removeprefix('task.')} task {e['id']}{title}", None
        case other:
            return _PLAINLY.get(other, other), None


def _turn_ended(e: Mapping[str, Any]) -> tuple[str, str | None]:
    verb, color = _ENDINGS[e["outcome"]]
    cost = "cost unknown" if e["usd"] is None else words.dollars(e["usd"])
    line = f"{e['participant']}: turn {e['turn']} {verb} ({words.duration(e['durationS'])}, {cost})"
    if "tower" not in e:
        line += f" · so far {words.duration(e['runtimeMin'] * 60)}, {words.spend(e)}"
    gist = e["text"].strip().partition("\n\n")[0] if e["outcome"] == "ok" else e["text"]
    return "\n".join(filter(None, [line, one_line(gist, 300)])), color


def is_news(event: Mapping[str, Any]) -> bool:
    """Some events are bookkeeping, and some posts tell the team what an event tells the user."""
    if event["event"] == "post.added":
        return event["kind"] not in _TOLD_AS_EVENTS
    return event["event"] not in _BOOKKEEPING and event.get("result") != "calm"
