"""Who is due a turn, and how many of them may have one now."""

from collections.abc import Mapping
from datetime import datetime

from autodev.config.team import AUDITOR
from autodev.runs.state import Member, RunState

UNSEEN_TURN_USD = 2
"""What a working turn is taken to cost until one has landed. Planning is cheaper."""


def due(run: RunState, now: datetime) -> list[str]:
    """Who has cause to take a turn, whether or not they have an engine."""
    if run.claim and run.claim.stage != "made":
        return [AUDITOR] if run.claim.stage == "auditing" else []
    if run.claim:
        return answered(run)
    team = {name: run.members[name] for name in run.terms.names}
    names = [
        name for name in team if _has_own_cause(run, name, now) or _could_take_a_task(run, name)
    ]
    held_up = all(team[name].delay for name in names) and run.terms.lead not in names
    return names + [run.terms.lead] * (held_up and _falls_to_the_lead(run, team, bool(names)))


def answered(run: RunState) -> list[str]:
    """A claim lets those who have an answer or a note act on it first, unless a cap forbids it."""
    return [
        name
        for name in ([] if run.halt else run.terms.names)
        if any(post.kind in ("answer", "note") and post.to == name for post in run.unseen(name))
    ]


def to_call(run: RunState, now: datetime) -> list[str]:
    # A shelved turn keeps its place, but must not hold up an audit.
    occupied = ("turn",) if run.claim else ("turn", "shelved")
    working = [name for name, member in run.members.items() if member.doing in occupied]
    if not _has_room(run, len(working)):
        return []
    free = [
        name
        for name, member in run.members.items()
        if member.doing == "nothing" and not member.delay
    ]
    ready = [name for name in due(run, now) if name in free]
    ready.sort(key=lambda name: _priority(run.members[name]))
    # Nobody is called for a task that a turn under way is about to take.
    loose = run.board.loose_tasks
    spare = loose - sum(_is_looking(run, name) for name in working)
    called: list[str] = []
    for name in ready:
        for_a_task = loose and not run.claim and not _has_own_cause(run, name, now)
        if _has_room(run, len(working) + len(called)) and (spare > 0 or not for_a_task):
            called.append(name)
            spare -= bool(for_a_task)
    return called


def _falls_to_the_lead(run: RunState, team: Mapping[str, Member], others_due: bool) -> bool:
    """While a teammate rests or waits for an engine, the lead goes on until it changes nothing."""
    if run.rests(run.terms.lead) or any(m.doing != "nothing" or m.hold for m in team.values()):
        return False
    has_news = _may_do_more(run, run.terms.lead)
    return has_news or not (others_due or any(map(run.rests, team)))


def _has_room(run: RunState, in_flight: int) -> bool:
    """Another turn may start if it still could once those in flight had cost their worst."""
    if not in_flight:
        return True
    settings, spend = run.terms.settings, run.spend
    worst_usd = max(
        spend.dearest_turn_usd, 0 if run.counts.landed or run.stack else UNSEEN_TURN_USD
    )
    expected_usd = spend.usd + in_flight * worst_usd
    return (
        not run.halt
        and in_flight < settings.max_parallel
        and run.counts.iterations + in_flight < settings.max_iterations
        and (settings.max_spend_usd is None or expected_usd < settings.max_spend_usd)
    )


def _has_own_cause(run: RunState, name: str, now: datetime) -> bool:
    member = run.members[name]
    if member.cut_short or run.board.has_post_for(name, member.seen):
        return True
    if member.hold:
        return now >= member.hold.recheck_at
    return run.board.has_own_task(name) and _may_do_more(run, name)


def _could_take_a_task(run: RunState, name: str) -> bool:
    return run.board.loose_tasks > 0 and not run.members[name].hold and _may_do_more(run, name)


def _may_do_more(run: RunState, name: str) -> bool:
    """After a turn that changed nothing, another is of use only once something else has."""
    member = run.members[name]
    return not member.resting or (member.saw != run.situation and not run.rests(name))


def _is_looking(run: RunState, name: str) -> bool:
    member = run.members[name]
    has_work = member.has_returned_work or member.intent.finished_task
    return not (has_work or run.board.has_own_task(name))


def _priority(member: Member) -> tuple[bool, int]:
    """A turn that was cut short goes on first; then whoever has waited longest."""
    return not member.cut_short, member.called
