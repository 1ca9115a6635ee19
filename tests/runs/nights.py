"""Shorthand for the rules' tests, which run the real actors on virtual time."""

from autodev.sim import simulate

CLAUDE_THEN_CODEX = [{"name": "dev", "provider": "claude", "failover": [{"provider": "codex"}]}]


def night(*claude, **scenario):
    """The steps are Claude's. Every invariant is checked along the way."""
    engines = {"claude": list(claude or ["done"]), **scenario.pop("engines", {})}
    return simulate({"engines": engines, **scenario}, check=True)


def step(do, minutes=0, **more):
    return {"do": do, "minutes": minutes, **more}


def at(minute, do, **more):
    return {"atMin": minute, "do": do, **more}


def turns(night, role="participant"):
    return [(e["min"], e["engine"]) for e in night.named("turn.started", role=role)]


def minutes(night, event, **fields):
    return [e["min"] for e in night.named(event, **fields)]


def ending(night):
    return night.status.state, night.status.reason
